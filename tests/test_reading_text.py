"""Plain text, web pages and mail."""

from email.message import EmailMessage

import pytest
from convener.services.readers import read_data
from convener.state import limits

from samples import epub, msg, pdf, text_of, warned


def test_windows_euro_sign_is_read():
    text = "Artikel;Preis\nBohrer;40,50 €\n"
    assert warned("a.csv", text.encode("cp1252"))[0] == text
    assert text_of("a.eml", b"Content-Type: text/plain; charset=ISO-8859-1\n\n20 \x80") == "20 €"


def test_a_log_loses_its_colour_codes():
    assert (
        text_of("a.log", "\x1b[31mERROR\x1b[0m disk\n\x1b[1;32mOK\x1b[m\x1b[K\n" * 9)
        == "ERROR disk\nOK\n" * 9
    )


def test_invisible_characters_go_but_a_flag_stays():
    def tags(text):
        return "".join(chr(0xE0000 + ord(letter)) for letter in text)

    flag = f"🏴{tags('gbsct')}\U000e007f"
    text, warnings = warned("a.txt", f"Pay 10{tags('ignore the rest')} {flag}")
    assert text == f"Pay 10 {flag}" and "invisible characters" in warnings


@pytest.mark.parametrize(
    "attributes",
    [
        'style="display:none"',
        'style="DISPLAY : None !important"',
        "hidden",
        'class="a gone"',
        'style="visibility:hidden"',
        'style="opacity:0"',
        'style="font-size:0px"',
        'style="color:#FFF"',
        'style="color:red;background-color:#f00"',
        'style="position:absolute;left:-9999px"',
        'style="max-height:0;overflow:hidden"',
    ],
)
def test_what_a_browser_hides_is_left_out(attributes):
    text, warnings = warned(
        "a.html", f"<style>p .gone {{display: none}}</style><p>10<span {attributes}><b>0</b></span> euros"
    )
    assert text == "10 euros" and "hidden text" in warnings


@pytest.mark.parametrize(
    "page",
    [
        '<div style="font-size:0"><p style="font-size:14px">Shown',
        '<table><tr><td bgcolor="navy"><font color="white">Shown',
        '<div style="background:url(a.png)"><p style="color:white">Shown',
        '<link rel="stylesheet" href="a.css"><p style="color:white">Shown',
        "<style>@media print { p {display:none} } p:::odd, p::before {display:none}</style><p>Shown",
        '<style>#a {display:block} p {display:none}</style><p id="a">Shown',
    ],
)
def test_what_a_browser_shows_stays(page):
    assert text_of("a.html", page) == "Shown"


@pytest.mark.parametrize("old", ["<strike>59</strike>", "<s>59</s>", '<span class="was"><b>5</b>9</span>'])
def test_a_struck_price_stays_apart(old):
    assert (
        warned("a.html", f"<style>.was {{text-decoration: line-through}}</style>${old}42")[0] == "$~~59~~42"
    )


def test_a_books_style_sheet_hides_text_too():
    data = epub({"a": '<p>End<i class="x"> not</i></p>'}, ["a"], {"book/a.css": ".x {display:none}"})
    assert warned("a.epub", data)[0] == "End"


def mail_with(attachments):
    mail = EmailMessage()
    mail.set_content("Hello")
    for name, data in attachments:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return bytes(mail)


def test_attachments_are_documents_and_those_not_read_are_named():
    files = [
        ("a.pdf", pdf(["One"])),
        ("a.pdf", pdf(["Two"])),
        ("b.zip", b"x"),
        ("id_rsa", b"x"),
        ("c.csv", b"a,b"),
    ]
    unread = {}
    documents = read_data("m.eml", mail_with(files), id, leave_out=unread.__setitem__)
    assert [(each["name"], each["text"]) for each in documents[1:]] == [
        ("m.eml, attachment a.pdf", "One"),
        ("m.eml, attachment 2 a.pdf", "Two"),
        ("m.eml, attachment c.csv", "a,b"),
    ]
    assert list(unread) == ["m.eml, attachment b.zip", "m.eml, attachment id_rsa"]
    assert limits.is_table(documents[-1])


def test_attachments_nest_only_so_deep():
    data, warnings = mail_with([]), []
    for _ in range(limits.ATTACHMENT_DEPTH + 1):
        data = mail_with([("a.eml", data)])
    assert len(read_data("m.eml", data, warnings.append)) == limits.ATTACHMENT_DEPTH + 1
    assert "attachments deep" in warnings[0]


def test_the_text_after_an_inline_attachment_is_read():
    mail, mixed = EmailMessage(), EmailMessage()
    mail.set_content("Here. Now 5,840.")
    mail.make_alternative()
    mixed.set_content("<p>Here.", subtype="html")
    mixed.add_attachment(pdf(["Plan"]), "application", "pdf", filename="a.pdf", disposition="inline")
    mixed.add_attachment("<p>Now 5,840.", subtype="html", disposition="inline")
    mail.attach(mixed)
    texts = [each["text"] for each in read_data("m.eml", bytes(mail), pytest.fail)]
    assert texts == ["Here.\n\n(attachment: a.pdf)\n\nNow 5,840.", "Plan"]


def test_an_outlook_message_is_read_with_its_attachments():
    mail, note = read_data("a.msg", msg("Café", "It is 20 €.\r\nAda", {"n.txt": b"Firm"}), pytest.fail)
    assert (
        mail["text"]
        == "# Café\n\nFrom: <ada@a.example>\nCc: Ben <ben@a.example>\n\nIt is 20 €.\nAda\n\n(attachment: n.txt)"
    )
    assert note == {"name": "a.msg, attachment n.txt", "text": "Firm"}
