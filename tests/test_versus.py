"""The comparison with one prompt: its checker, its keys, worked out anew from the files, and its runner."""

import csv
import json
import re
import sys
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest

from scripted import Script, judged
from scripted_server import Server

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

import jobs
import versus
from jobs import folders
from jobs.key import Key


def figure(pattern, text):
    return float(re.search(pattern.replace("#", r"(\d[\d,]*(?:\.\d+)?)"), text)[1].replace(",", ""))


def whole(*values):
    return [f"{value:.0f}" for value in values]


@pytest.mark.parametrize(
    "written", ["$319,600.", "319600", "319 600 €", "319.600,00", "319.6k", "**319,599.80**"]
)
def test_a_number_may_be_written_in_any_usual_way(written):
    assert Key(["319600"]).faults(f"It costs {written}") == []


@pytest.mark.parametrize("written", ["1,319,600", "319,601", "-319,600", "319.6", "[a.md, line 319600]"])
def test_another_number_will_not_do(written):
    assert Key(["319600"]).faults(f"It costs {written}") == ["lacks 319600"]


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("# North or South?\n\n**Sign with South.** North is dearer.", True),
        ("North is the cheapest, but it is ruled out. We recommend South.", True),
        ("Do not choose North. South is sound.", True),
        ("Choose South, not North.", True),
        ("South is good, but we recommend North.", False),
        ("We cannot recommend South.", False),
    ],
)
def test_the_choice_is_the_option_that_is_recommended(answer, right):
    assert (not Key(choice="South", others=["North"]).faults(answer)) == right


def test_a_list_has_every_right_name_before_any_wrong_one():
    key = Key(names=["Ash", "Elm"], others=["Oak"])
    assert key.faults("Elm and Ash. Oak was mended.") == []
    assert key.faults("Ash, Oak and Elm.") == ["lists Oak"]
    assert key.faults("Ash and Elmwood.") == ["lacks Elm"]


@pytest.mark.parametrize("name", jobs.HELD_OUT | jobs.TUNING)
def test_a_job_is_the_same_each_time_and_one_prompt_is_told_of_a_cut(name):
    job = jobs.make(name)
    assert job == jobs.make(name)
    assert job.key.faults(versus.asked(job))
    prompt = versus.one_prompt(job, window := job.window or versus.WINDOW)
    room = (window - versus.REPLY) * versus.CHARACTERS_A_TOKEN
    is_large = name in ("memo", "orders", "hours", "suppliers", "buildings")
    assert ("did not all fit" in prompt) == is_large
    assert 0.97 * room * is_large < len(prompt) <= room


def test_the_key_of_the_contracts():
    job, totals = jobs.make("contracts"), {}
    for name in job.options:
        text = job.files[f"{name.lower()}.txt"]
        assert 24_000 < len(text) < 27_000
        letter = job.files["letter-2025-03-21.txt"]
        fee = (
            figure("becomes £#", letter) if name in letter else figure("£# (a|for each calendar) month", text)
        )
        yearly = 40 * figure("rota is .* £#", text) + figure("fixed £#", text)
        totals[name] = 36 * fee + 3 * yearly + figure("payment of £#", text)
    assert job.key.values == whole(*totals.values())
    cheapest, next_best, *_ = sorted(totals, key=totals.get)
    assert "Monday to Friday" in job.files[f"{cheapest.lower()}.txt"]
    assert job.key.choice == next_best


def test_the_key_of_the_stakes():
    job = jobs.make("stakes")
    plans = re.findall(r"£(\d+),000 \| £(\d+),000 \|\n", job.files["accounts.md"])
    assert job.key.values == [f"{int(sales) - int(costs)}000" for sales, costs in plans]


def test_the_key_of_the_memo():
    job = jobs.make("memo")
    paid = [row for row in csv.DictReader(job.files["claims.csv"].splitlines()) if row["Status"] == "Paid"]
    hotels = [(row["Date"], float(row["Amount"])) for row in paid if row["Category"] == "Hotel"]
    sales = sum(float(row["Amount"]) for row in paid if row["Team"] == "Sales")
    over = sum(amount > (180 if day >= "2024-07" else 150) for day, amount in hotels)
    assert job.key.values == whole(sales, over)
    assert len(job.key.faults(job.files["memo.md"])) == 2


def test_the_key_of_the_premises():
    job = jobs.make("premises")
    yard, house = job.files["tanners-yard.md"], job.files["quillon-house.md"]
    monthly = 57 * figure(r"Rent \| £#", yard) + 60 * figure(r"charge \| £#", yard)
    tanners = figure("# sq ft", yard) * monthly / 12 + figure("£#", job.files["agent-email.txt"])
    quillon = 50 * figure("£# a month", house) + figure("fee of £#", house)
    assert job.key.values == whole(tanners, quillon)
    assert tanners < quillon


def test_the_key_of_the_vans():
    job = jobs.make("vans")
    rounds = [int(row[1]) for row in list(csv.reader(job.files["fleet.csv"].splitlines()))[1:]]

    def cost(text):
        rent = figure("is £# a month", text) + (figure("further £#", text) if "further £" in text else 0)
        beyond = sum(max(0, miles - figure("run # miles", text)) for miles in rounds)
        return 4 * (48 * rent + figure("charge of £#", text) + beyond * figure("costs #p", text) / 100)

    oxlade, pemberly, rookwood = (
        job.files[f"{name}-quote.txt"] for name in ("oxlade", "pemberly", "rookwood")
    )
    load = figure("rated at #", rookwood) - figure("weighs #", rookwood)
    assert job.key.values == whole(cost(oxlade), cost(pemberly), load)
    assert cost(rookwood) < cost(oxlade) < cost(pemberly)


def test_the_keys_of_the_critique_and_the_guide():
    critique, guide = jobs.make("critique"), jobs.make("guide")
    total = sum(int(cost.replace(",", "")) for cost in re.findall(r"\| £([\d,]+)", critique.files["plan.md"]))
    assert critique.key.faults(" ".join(critique.files.values())) == [f"lacks {total}"]
    assert guide.key.faults(" ".join(guide.files.values())) == []
    assert len(guide.key.faults(guide.files["handbook-2021.md"])) == 7


def test_the_key_of_the_care():
    job = jobs.make("care")
    terms, brochure = job.files["fernleigh-terms.md"], job.files["harbury-brochure.md"]
    gross = figure(r"nursing \| £#", terms) + figure(r"two carers to move \| £#", terms)
    credit = figure("contribution, £#", job.files["hospital-assessment.txt"])
    fernleigh = 52 * gross * (2 + figure("rises by #%", terms) / 100) - 104 * credit
    fernleigh += figure("admission fee of £#", terms)
    weekly = figure(r"Garden \| £#", brochure) + figure("laundry, £#", brochure)
    harbury = 104 * weekly + 52 * figure("exactly £#", brochure) + 78 * figure("£# an hour", brochure)
    assert job.key.values == whole(fernleigh, harbury)
    assert fernleigh < harbury
    rest = f"The two cost £{fernleigh:,.0f} and £{harbury:,.0f}. Oakhanger has no nurse overnight."
    assert job.key.faults(f"Choose Fernleigh. {rest}") == []
    assert job.key.faults(f"Choose Harbury Grange. {rest}")


def test_the_key_of_the_barley():
    job = jobs.make("barley")
    book, malt, grain = (job.files[f] for f in ("store-book.txt", "thurlby-offer.md", "garrowby-offer.txt"))
    dry, damp = figure("full: # t", book), figure("bin 2: # t", book) - figure("had # t", book)
    excess = figure(r"1\.81 \| #", job.files["lab-results.md"]) - 14.5
    garrowby = (dry + damp * (1 - excess * figure("by #%", grain) / 100)) * figure("Price: £#", grain)
    garrowby -= (dry + damp) * figure("charge of £#", grain)
    off = figure(r"to 1\.85 \| £#", malt) + 2 * excess * figure("deduct £#", malt)
    haulage = job.files["haulage.txt"]
    loads = sum(-(-tonnes // figure("up to # tonnes", haulage)) for tonnes in (dry, damp))
    thurlby = (dry + damp) * figure("£# a tonne", malt) - damp * off - loads * figure("Maltings: £#", haulage)
    skelder = (dry + damp) * figure("£# a tonne", job.files["skelder-offer.txt"])
    assert job.key.values == whole(garrowby, thurlby, skelder)
    assert thurlby < garrowby < skelder
    rest = f"They leave {', '.join(job.key.values)}. Skelder pays after the loan is due."
    assert job.key.faults(f"Sell to Garrowby. {rest}") == []
    assert job.key.faults(f"Sell to Thurlby. {rest}")


def test_the_key_of_the_article():
    job = jobs.make("article")
    paid = re.findall(r"£([\d,]+) \| Paid", job.files["information-request.md"])
    assert job.key.values == whole(sum(int(each.replace(",", "")) for each in paid))
    assert len(job.key.faults(job.files["draft.md"])) == 1 + len(job.key.says)
    right = (
        "Like for like, reports rose 25%. The price is £480,000 a year, and it paid £114,500. Varga did not vote. "
        "The driver can be identified. Kestrel replied in time."
    )
    assert job.key.faults(right) == []


def test_the_key_of_the_mooring():
    job = jobs.make("mooring")
    metres = -(-figure("# m with fenders", job.files["new-member.txt"]) // 1)
    [fee] = whole(metres * figure("was for £#", job.files["special-meeting-2025-04.txt"]))
    assert job.key.faults(" ".join(job.files.values())) == [f"lacks {fee}"]
    stale = job.files["rules-2019.md"] + job.files["welcome-leaflet.md"]
    assert len(job.key.faults(stale)) == len(job.key.values + job.key.says)


def test_the_key_of_the_wedding():
    job = jobs.make("wedding")
    barn, food, hotel = (
        job.files[f] for f in ("larchfield-contract.md", "caterer-quote.txt", "bellwether-offer.md")
    )
    rows = re.findall(r"\| \d+ \| (\d+) \| (.*) \|", job.files["guest-list.md"])
    adults = sum(int(coming) for coming, _ in rows) + 2 - 2  # the couple, and the two who pulled out
    ages = [int(age) for _, children in rows for age in re.findall(r"\d+", children)]

    def aged(least, most=17):
        return sum(least <= age <= most for age in ages)

    assert 91 <= (date(2026, 9, 12) - date(2026, 3, 18)).days <= 180
    paid = figure("deposit of £#", barn) + figure("instalment of £#", barn)
    leaving = figure(r"estimate \| £#", barn) * figure(r"to 180 \| #%", barn) / 100 - paid
    meals = (adults + aged(13)) * figure("meal, 100 at £#", barn) + aged(3, 12) * figure(
        "inclusive, is £#", barn
    )
    stay = figure(r"orchard \| £#", barn) + meals * (1 + figure("no more than #%", barn) / 100)
    stay += adults * figure("Drinks, 100 at £#", barn) - paid
    catering = (adults + aged(10)) * figure("over: £#", food) + aged(3, 9) * figure("to 9: £#", food)
    hall = (catering + figure("day: £#", food)) * 1.2 + figure(
        r"Saturday \| £#", job.files["corn-exchange.md"]
    )
    hall += adults * figure("fixed £#", job.files["messages.txt"]) + leaving
    extra = (adults + aged(13) - 70) * figure("over is £#", hotel) + aged(3, 12) * figure(
        "are £# each", hotel
    )
    river = (figure(r"\*\*£#", hotel) + extra) * 1.1 + leaving
    assert job.key.values == whole(stay, hall, river)
    assert hall - leaving < stay < hall < river
    rest = f"The totals are {', '.join(job.key.values)}."
    assert job.key.faults(f"Stay at Larchfield Barn. {rest}") == []
    assert job.key.faults(f"Move to the Corn Exchange. {rest}")


def test_the_key_of_the_pottery():
    job = jobs.make("pottery")
    meter = job.files["meter-readings.md"]
    used = figure(r"# \| Engineer, on removal", meter) - figure(r"# \| Meter reader", meter)
    used += figure(r"Nov 2025 \| S208 \| #", meter) - figure(r"# \| Engineer, on fitting", meter)
    firings = sum(map(int, re.findall(r"2025: (\d+)", job.files["kiln-book.txt"])))
    each = figure("uses # kWh", job.files["energy-survey.md"])
    shares = [int(share) / 100 for share in re.findall(r"(\d+)% \|", job.files["energy-survey.md"])]
    other = used - firings * each
    units = used + each * figure("only to #", job.files["emails.txt"])
    night = other * (shares[0] + shares[2])
    weekend = other * sum(shares[2:]) + each * figure("# working weeks", job.files["members-meeting.md"])
    week, flat, dark = (
        job.files[f] for f in ("sandpiper-quote.md", "ardent-renewal.txt", "noctua-offer.txt")
    )
    sandpiper = weekend * figure(r"hours \| #p", week) + (units - weekend) * figure(r"Friday \| #p", week)
    sandpiper += 1200 * figure(r"charge \| £#", week)
    ardent = units * figure("times: #p", flat) + 365 * figure("charge: #p", flat)
    noctua = night * figure("day: #p", dark) + (units - night) * figure("hours: #p", dark)
    noctua += 365 * figure("charge: #p", dark)
    assert job.key.values == whole(sandpiper / 100, ardent / 100, noctua / 100)
    assert sandpiper < ardent < noctua
    rest = f"The year costs {', '.join(job.key.values)}."
    assert job.key.faults(f"Sign with Sandpiper. {rest}") == []
    assert job.key.faults(f"Sign with Noctua. {rest}")


def test_the_key_of_the_swimming():
    job = jobs.make("swimming")
    register, ledger = job.files["register-summary.md"], job.files["grant-ledger.md"]
    children = figure(r"Total \| 36 \| #", register) - figure(r"412 \| #", register)
    learned = figure(r"Passed \| #", register) - figure(r"joining \| #", register)
    owed = figure(r"Motors \| £#", ledger) + figure("in advance, £#", ledger)
    *sums, total = (int(each.replace(",", "")) for each in re.findall(r"£([\d,]+) \|", ledger))
    assert sum(sums) == total
    assert len(job.key.faults(job.files["draft-report.md"])) == 1 + len(job.key.says)
    right = (
        f"You taught {children:.0f}, of whom {learned / children:.0%} learned. Return £{owed:,.0f}. A girl went to "
        "hospital. One certificate had lapsed. The mother has withdrawn her consent."
    )
    assert job.key.faults(right) == []
    assert len(job.key.faults(right.replace("40%", "53%").replace("4,650", "2,900"))) == 2


def test_the_key_of_the_thesis():
    job = jobs.make("thesis")
    draft, limit = (
        job.files["emails.txt"],
        figure("registered, the limit is #", job.files["faculty-boards.txt"]),
    )
    cut = figure("come to # words", draft) + figure("another #", draft) - limit
    fee = figure("will be £#", job.files["graduate-office-notices.txt"])
    years, month = divmod(9 + 6 * 12 + 4 + 3, 12)  # from October, with the interruption and the extension
    due = date(2019 + years, month + 1, 1) - timedelta(days=1)
    right = (
        f"Give notice by {due - timedelta(weeks=6):%d %B}, and upload to Lodestar by noon on {due:%d %B}. Cut "
        f"{cut:,.0f} words to reach {limit:,.0f}. Pay £{fee:.0f}. Minor corrections may take four months."
    )
    assert job.key.faults(right) == []
    assert job.key.faults(right.replace("four months", "three months"))
    stale = job.files["regulations-2018.md"] + job.files["history-handbook.md"]
    assert len(job.key.faults(stale)) == len(job.key.values + job.key.says)


def test_the_key_of_the_orders():
    job, net = jobs.make("orders"), Counter()
    [text] = job.files.values()
    for _, day, branch, kind, amount in {
        tuple(row) for row in csv.reader(text.splitlines(), delimiter=";") if row
    }:
        if day[3:5] in ("07", "08", "09") and kind != "Void":
            net[branch.strip().title()] += int(re.sub(r"[^\d-]", "", amount)) / 100
    [(best, most)] = net.most_common(1)
    assert job.key == Key(whole(most, net.total()), [best])


def test_the_key_of_the_hours():
    job, owed = jobs.make("hours"), Counter()
    [book] = job.files.values()
    rates = {grade: both for grade, *both in book["Rates"]}
    for day, client, grade, hours, billable, invoice in (row for row in book["Time"][3:] if row[1]):
        if billable.lower() == "yes" and not invoice and client != "Internal":
            owed[client] += hours * rates[grade][day.month > 9]
    [(client, most)] = owed.most_common(1)
    assert job.key == Key(whole(owed.total(), most), [client])


def test_the_key_of_the_suppliers():
    job, fees = jobs.make("suppliers"), {}
    for text in (text for name, text in job.files.items() if name.startswith("agreement")):
        firm = re.search(r"between (\w+)", text)[1]
        may = (
            any(clause in text for clause in folders.MAY_RAISE)
            and firm not in job.files["letter-2024-02.txt"]
        )
        if may or firm in job.files["letter-2024-06.txt"]:
            times = {"year": 1, "quarter": 4, "month": 12}[re.search(r"£\S+ a (\w+)", text)[1]]
            fees[firm] = times * figure("£#", text)
    assert (job.key.names, job.key.values) == (list(fees), whole(sum(fees.values())))


def test_the_key_of_the_buildings():
    job = jobs.make("buildings")
    leaking = [text for text in job.files.values() if any(leak in text for leak in folders.LEAKS)]
    costs = {text.split()[1]: figure("£# for all", text) for text in leaking}
    update = job.files["works-update.txt"]
    del costs[re.search(r"(\w+): everything", update)[1]]
    costs[re.search(r"(\w+): not started", update)[1]] = figure("£#", update)
    assert (job.key.names, job.key.values) == (list(costs), whole(sum(costs.values())))


def test_a_replay_finds_each_reply_in_any_order(tmp_path):
    for number, tail in enumerate(["[system] Rules\n[user] Task one", "[user] Task two\n[format] {}"], 1):
        (tmp_path / f"{number}.request").write_text(f"A heading\n{tail}\n")
        (tmp_path / f"{number}.reply").write_text(f"Reply {number}")
    replay = versus.Replay(tmp_path)
    assert [replay(f"Rules\nTask {task}", {}) for task in ("two", "one")] == ["Reply 2", "Reply 1"]


@pytest.mark.server
def test_the_sides_run_apart_and_once_and_the_judge_gets_no_label(tmp_path, monkeypatch, capsys):
    def run(script, *flags):
        with Server(script) as server:
            for name, value in server.env.items():
                monkeypatch.setenv(name, value)
            versus.main([str(tmp_path), "--only", "premises", *flags])
            return len(server.served)

    memo = "Take Tanner's Yard, at £349,800. Quillon costs £351,000, and The Maltings has a stair."
    assert run(lambda *_: memo, "--side", "prompt") == 1
    assert run(Script(create=judged()), "--side", "convener") > 1
    capsys.readouterr()
    assert run(Script()) == 0
    assert re.findall(r"\| (right|wrong)", capsys.readouterr().out) == ["wrong", "right"]
    order = json.loads((tmp_path / "order/premises.json").read_text())
    saved = {side: (tmp_path / f"judge/premises/{letter}.md").read_text() for letter, side in order.items()}
    assert saved["prompt"] == memo
    assert not re.search("convener|test-model", saved["convener"])
