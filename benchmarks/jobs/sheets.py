"""Questions on a spreadsheet of thousands of rows."""

from collections import Counter
from datetime import date, timedelta

from .job import Job, as_csv
from .key import Key


def euros(cents):
    return f"{cents / 100:,.2f} €".translate(str.maketrans(",.", ".,"))


def orders(rng):
    """A till's export: a title, semicolons, decimal commas, a day that stands twice, and a total."""
    branches = ["Aldmoor", "Birchgate", "Corve", "Dellport", "Eskby"]
    rows, net = [], Counter()
    for number in range(6_000):
        day, branch = date(2024, 1, 1) + timedelta(number * 366 // 6_000), rng.choice(branches)
        status = rng.choices(["Sale", "Refund", "Void"], [88, 7, 5])[0]
        cents = rng.randrange(400, 160_000) * (-1 if status == "Refund" else 1)
        net[branch] += cents * (status != "Void" and 7 <= day.month <= 9)
        typed = rng.choices([branch, branch.upper(), f"{branch} "], [90, 6, 4])[0]
        rows.append([f"{number + 1:06}", f"{day:%d.%m.%Y}", typed, status, euros(cents), cents])
    rows += [row for row in rows if row[1] == "14.08.2024"]
    total = ["Total", "", "", "", euros(sum(row[5] for row in rows))]
    top = [["Till export 2024", "", "", "", ""], [], ["Receipt", "Date", "Branch", "Type", "Amount"]]
    files = {"Till export 2024.csv": "\ufeff" + as_csv([*top, *(row[:5] for row in rows), [], total], ";")}
    [(best, cents)] = net.most_common(1)
    key = Key([f"{cents / 100:.0f}", f"{net.total() / 100:.0f}"], [best])
    question = "Which branch took the most in the third quarter, and how much? What did all branches take in that quarter? Count takings after refunds, without voids, and each receipt once."
    return Job("tasks", question, files, key)


def hours(rng):
    """A workbook: rates on another sheet that change in the year, subtotals among the rows, and a note."""
    rates = {"Junior": (62, 66), "Engineer": (88, 95), "Principal": (135, 149)}
    clients = ["Ambrey Foods", "Holloway Mills", "Kestrow Water", "Nettlebed Homes", "Internal"]
    rows, owed = [], Counter()
    for month in range(1, 13):
        entries = []
        for day in sorted(date(2024, month, rng.randint(1, 28)) for _ in range(350)):
            client, grade, time = rng.choice(clients), rng.choice(list(rates)), rng.randint(1, 16) / 2
            invoice = (
                f"INV-{month:02}{clients.index(client)}"
                if client != "Internal" and rng.random() < 0.9
                else None
            )
            billable = rng.choices(["Yes", "yes", "No"], [75, 10, 15])[0] if not invoice else "Yes"
            if not invoice and billable != "No" and client != "Internal":
                owed[client] += time * rates[grade][month >= 10]
            entries.append([day, client, grade, time, billable, invoice])
        rows += [
            *entries,
            [f"Subtotal {date(2024, month, 1):%B}", None, None, sum(each[3] for each in entries)],
        ]
    book = {
        "Time": [["Time recorded, 2024"], [], ["Date", "Client", "Grade", "Hours", "Billable", "Invoice"], *rows],
        "Rates": [["Grade", "£ an hour to 30 Sep", "£ an hour from 1 Oct"], *([grade, *both] for grade, both in rates.items())],
        "Notes": [["Notes"], ["Time on Internal is never charged, whatever the Billable column says."], ["Work is charged at the rate of the day on which it was done."]],
    }  # fmt: skip
    [(most, pounds)] = owed.most_common(1)
    key = Key([f"{owed.total():.0f}", f"{pounds:.0f}"], [most])
    question = "What is the billable work that we have not yet invoiced worth? Which client has the most of it, and how much?"
    return Job("tasks", question, {"Timesheets.xlsx": book}, key)
