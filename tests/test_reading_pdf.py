"""A PDF reads as its page looks."""

import pytest

from samples import at, documents_of, drawn, text_of, warned

SHOWN = at(50, 700, "The price is 2,900.")
# Stripes, as an image of 2 by 1 pixels that is laid down many times.
SCAN = "".join(
    f"q 6 0 0 800 {x} 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 40ff> EI Q " for x in range(0, 600, 6)
)


def rows(lines, top=700, step=14, font="F"):
    return "".join(
        at(50 + 100 * column, top - step * row, text, font=font)
        for row, line in enumerate(lines)
        for column, text in enumerate(line)
    )


def grid(columns, count, top=712):
    level = (f"45 {top - 14 * n} m {45 + 100 * columns} {top - 14 * n} l S " for n in range(count + 1))
    upright = (f"{45 + 100 * n} {top} m {45 + 100 * n} {top - 14 * count} l S " for n in range(columns + 1))
    return "0.3 w " + "".join([*level, *upright])


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize(
    "hidden",
    [
        "1 g " + at(50, 600, "Pay gypsy 99"),
        "1 g " + at(50, 700, "Pay double now"),
        "0.99 g " + at(50, 600, "Pay 99"),
        "3 Tr " + at(50, 600, "Pay 99"),
        "3 Tr " + at(50, 700, "Pay 99"),
        "/Clear gs " + at(50, 600, "Pay 99"),
        at(700, 600, "Pay 99"),
        at(50, 600, "Pay 99", size=0.5),
        at(50, 600, "Pay gypsy 99") + "48 599.5 90 11 re f",
        at(50, 600, "Pay 99") + "1 g 48 595 90 15 re f",
        "0 0 1 rg 40 590 200 30 re f " + at(50, 600, "Pay 99"),
        "0 0 9 9 re W n " + at(50, 600, "Pay 99"),
    ],
    ids=range(12),
)
def test_what_cannot_be_seen_is_left_out_and_said(hidden, rotation):
    text, warnings = warned("a.pdf", drawn([SHOWN + hidden], rotation=rotation))
    assert text == "The price is 2,900." and "hidden or covered text" in warnings


def test_a_box_takes_only_the_words_that_it_covers():
    assert warned("a.pdf", drawn([at(50, 700, "Name Alice signs") + "78 697 24 12 re f"]))[0] == "Name signs"


@pytest.mark.parametrize("size", [4, 6.5, 7, 9, 24])
@pytest.mark.parametrize(
    "colours", ["0 g", "0.8 g", "0 0 0.4 rg 40 680 500 50 re f 1 g", "1 1 0 rg 40 680 500 50 re f 0 g"]
)
def test_all_that_can_be_seen_stays(colours, size):
    line = 'Fill 1.5, i.e. -7: a=b; l_j "x" 10%'
    assert text_of("a.pdf", drawn([f"{colours} " + at(50.3, 700.4, line, size)])) == line


def test_struck_words_are_marked_and_underlined_ones_are_not():
    line = at(50, 700, "Fee $4065 a year")
    assert warned("a.pdf", drawn([line + "75.6 703 m 86.7 703 l S"]))[0] == "Fee $~~40~~65 a year"
    assert warned("a.pdf", drawn([line + "75.6 703 11.1 0.5 re f"]))[0] == "Fee $~~40~~65 a year"
    note = "/Subtype /StrikeOut /Rect [75 698 87 709] /QuadPoints [75.6 709 86.7 709 75.6 698 86.7 698]"
    assert warned("a.pdf", drawn([line], notes=[note]))[0] == "Fee $~~40~~65 a year"
    assert (
        text_of("a.pdf", drawn([line + "50 698.5 m 130 698.5 l S 0 703 m 600 703 l S"])) == "Fee $4065 a year"
    )


def test_headings_are_marked():
    body = "Invoices fall due in twenty days, and late sums bear interest."
    page = (
        at(50, 760, "Terms", 20)
        + at(50, 730, "7. Payment", font="Bold")
        + at(50, 715, body)
        + at(50, 700, "8. ENDING")
    )
    assert text_of("a.pdf", drawn([page])) == f"# Terms\n### 7. Payment\n{body}\n### 8. ENDING"


def test_a_forms_values_follow_their_labels():
    labels, values = rows([["Gross:"], ["Overtime:"], ["Tax:"]]), at(150, 672, "412") + at(150, 700, "3,150")
    assert text_of("a.pdf", drawn([labels + values])) == "Gross: 3,150\nOvertime:\nTax: 412"


@pytest.mark.parametrize("by_row", [True, False])
def test_columns_are_read_one_after_the_other(by_row):
    left = [
        "The landlord repairs the roof and",
        "pays for the insurance of all the",
        "buildings that stand on the plot.",
    ]
    right = [
        "The tenant repairs the shop front",
        "and pays for the cleaning of the",
        "yard and the drains that serve it.",
    ]
    lines = [(x, 700 - 12 * n, text) for x, side in ((50, left), (300, right)) for n, text in enumerate(side)]
    lines = sorted(lines, key=lambda line: -line[1]) if by_row else lines
    assert text_of("a.pdf", drawn(["".join(at(*line) for line in lines)])).split("\n") == left + right


@pytest.mark.parametrize("order", ["line", "cell", "centred"])
def test_a_table_without_a_grid_keeps_wrapped_and_empty_cells(order):
    y = 680 if order == "centred" else 686
    day, first, rest, paid = (
        at(50, y, "3 Apr"),
        at(150, 686, "Card"),
        at(150, 674, "Garage"),
        at(350, y, "62.10"),
    )
    wrapped = day + first + (paid + rest if order == "line" else rest + paid)
    page = rows([["Date", "Details", "Out", "In"]]) + wrapped + rows([["5 Apr", "Fee", "4.00"]], 660)
    assert text_of("a.pdf", drawn([page])).split("\n")[2:] == [
        "| 3 Apr | Card Garage |  | 62.10 |",
        "| 5 Apr | Fee | 4.00 |  |",
    ]


@pytest.mark.parametrize("shift", [-40, 40])
def test_a_header_that_stands_clear_of_its_cells_still_heads_them(shift):
    header = "".join(at(50 + 100 * n + shift, 714, text) for n, text in enumerate(["Item", "Qty", "Sum"]))
    assert text_of("a.pdf", drawn([header + rows([["Saw", "2", "40"], ["Axe", "1", "5"]])])) == (
        "| Item | Qty | Sum |\n| --- | --- | --- |\n| Saw | 2 | 40 |\n| Axe | 1 | 5 |"
    )


@pytest.mark.parametrize("is_ruled", [True, False])
def test_a_table_keeps_its_header_on_the_next_page(is_ruled):
    one = rows([["Branch", "Out", "In"], ["Ash", "5", ""], ["Beck", "7", "6"]]) + grid(3, 3) * is_ruled
    two = at(50, 780, "Page 2") + rows([["Cole", "", "1"], ["Dale", "8", "3"]]) + grid(3, 2) * is_ruled
    three = rows([["Town", "Staff", "Vans"], ["Esk", "2", "1"], ["Fal", "3", "1"]]) + grid(3, 3) * is_ruled
    _, second, third = (page["text"] for page in documents_of("a.pdf", drawn([one, two, three])))
    assert second == "Page 2\n\n| Branch | Out | In |\n| --- | --- | --- |\n| Cole |  | 1 |\n| Dale | 8 | 3 |"
    assert third.startswith("| Town |")


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 800 100 cm ", "0 -1 1 0 -400 700 cm "])
def test_a_table_is_read_upright_and_without_its_watermark(turn):
    table = f"q {turn}{rows([['Route', 'Trips'], ['Coast', '14'], ['Hill', '22']])}{grid(2, 3)}Q "
    mark = "0.8 g BT /F 30 Tf 0.7 0.7 -0.7 0.7 60 640 Tm (DRAFT 2025) Tj ET"
    assert text_of("a.pdf", drawn([table + mark])) == (
        "| Route | Trips |\n| --- | --- |\n| Coast | 14 |\n| Hill | 22 |\n\nAcross the page: DRAFT 2025"
    )


def test_a_line_that_is_saved_as_a_picture_keeps_its_text():
    picture = f"q 100 0 0 12 48 697 cm BI /W 40 /H 1 /BPC 8 /CS /G /F /AHx ID {'00ff' * 20}> EI Q "
    assert warned("a.pdf", drawn([picture + "3 Tr " + SHOWN]))[0] == "The price is 2,900."


def test_the_text_that_a_scanner_laid_over_its_picture_is_read_as_ocr():
    (page,) = documents_of("a.pdf", drawn([SCAN + "3 Tr " + SHOWN]), id)
    assert page == {"name": "a.pdf", "text": "The price is 2,900.", "page": 1, "ocr": True}
