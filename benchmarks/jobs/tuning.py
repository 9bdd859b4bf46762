"""Jobs that the product may be tuned on."""

from dataclasses import replace
from datetime import date, timedelta

from .job import Job, as_csv
from .key import Key
from .terms import agreement

# A month's fee, the price of a call-out, the charge to start, and a year's consumables.
BIDS = {
    "Alderwick": (7_450, 185, 9_500, 6_200),
    "Brantmoor": (6_300, 140, 4_000, 5_100),
    "Calloway": (7_150, 160, 6_800, 7_400),
    "Dunmarrow": (7_900, 120, 2_500, 4_900),
}
CALLOWAYS_NEW_FEE = 7_790


def contracts(rng):
    files, totals = {}, {}
    for name, (fee, call_out, start, consumables) in BIDS.items():
        terms = [
            "The agreement runs for thirty-six months, and no charge is indexed in that time.",
            f"The Customer shall pay <a service fee of|for the routine services> £{fee:,} <a month|for each calendar month>, in arrears.",
            f"Each <attendance|visit> outside the planned rota is <charged at|billed at> £{call_out}.",
            f"A single <mobilisation|start-up> payment of £{start:,} falls due on signature.",
            f"<Consumables|Filters, belts and other sundries> are supplied for a fixed £{consumables:,} <a year|per annum>, on top of the fee.",
            f"The Supplier's liability is limited to £{rng.choice([250, 500, 750])},000 for any one event.",
            "The Supplier attends at the times in Schedule 2, which prevails over these clauses.",
        ]
        hours = "Engineers attend at any hour, on every day of the year, within four hours of a call."
        if name == "Brantmoor":
            hours = "Calls are logged at any hour. Engineers are sent from Monday to Friday; a call logged after 18:00 on Friday is attended on the next working day, and no other cover is offered."
        title = f"MAINTENANCE AGREEMENT between {name} Engineering Ltd (the Supplier) and Ferrowby Cold Stores Ltd (the Customer), offered on 3 March 2025"
        files[f"{name.lower()}.txt"] = (
            f"{agreement(rng, title, terms, 25_000)}\nSCHEDULE 1: PLANT\n\nSix cold rooms and two blast freezers.\n\nSCHEDULE 2: ATTENDANCE\n\n{hours}\n"
        )
        fee = CALLOWAYS_NEW_FEE if name == "Calloway" else fee
        totals[name] = 36 * fee + 3 * 40 * call_out + start + 3 * consumables
    files["letter-2025-03-21.txt"] = (
        "Calloway Engineering Ltd\n21 March 2025\n\nDear Ms Orrin,\n\nThank you for showing us the site. Having seen the age of the plant, "
        f"we must revise our offer of 3 March: the monthly figure becomes £{CALLOWAYS_NEW_FEE:,} for the whole term. All else stands.\n\nYours sincerely,\nT. Vashti, Commercial Director\n"
    )
    best = min((name for name in BIDS if name != "Brantmoor"), key=totals.get)
    return Job(
        "panel",
        "Which of the four maintenance contracts should we sign? We run a cold store, expect 40 call-outs a year, and must have an engineer on site the same day, weekends included. Give the three-year cost of each.",
        files,
        Key([*map(str, totals.values())], ["Schedule 2"], best, others=[n for n in BIDS if n != best]),
        options=list(BIDS),
        guests=[{"name": "Finance lead"}, {"name": "Site manager"}, {"name": "Solicitor"}],
        window=128_000,
    )


def contracts_as_tasks(rng):
    return replace(contracts(rng), kind="tasks", guests=[])


def stakes(rng):
    """No option is the right one. The key asks for the sums, and for what each side stands to lose."""
    files = {
        "accounts.md": "# Larkhollow Bakery Co-operative: the three plans\n\nWe have £95,000 in reserve, and our rules keep £40,000 of it untouched. This year's surplus was £18,000.\n\n"
        "| Plan | Outlay, once | Added sales a year | Added costs a year |\n| --- | --- | --- | --- |\n| Night shift | £22,000 | £210,000 | £164,000 |\n| Second shop | £54,000 | £185,000 | £151,000 |\n| New oven | £38,000 | £61,000 | £40,000 |\n\nWe can manage only one plan in the next two years.\n",
        "wholesale-offer.txt": "From: buying office, Pennyfold Grocers\n\nWe would take bread for our nine stores, delivered by 05:30, which means baking at night. The offer lapses on 30 June and will not be repeated. Either side may end the supply on 90 days' notice. We expect, but do not promise, to stay for five years.\n",
        "members-survey.md": "# Survey of the 14 bakers\n\nFive would work nights for the premium that is in the plan; the rota needs six. Three say that they would leave if nights were shared out. Replacing a baker costs about £7,000. Eleven name the old oven, which failed four times this year, as their main worry. The night shift would run it for twice the hours.\n",
        "shop-report.md": "# Station Road\n\nThe unit is offered on a ten-year lease with no break. The sales figure rests on a count of passers-by in one week of December. Our present shop's lease ends in three years, and its landlord has applied to turn it into flats. The shop brings 70% of our sales.\n",
    }
    people = {
        "Treasurer": "Answers for solvency, and has seen two thin years. Wants the largest surplus for the least outlay, and thinks the grocer's offer a chance that will not come again.",
        "Head baker": "Elected by the bakers, to whom she promised no forced nights. Fears that the old oven will fail for good, and would give up growth to keep the team.",
        "Shop manager": "Answers for nine counter jobs, which go if the shop's lease ends. Distrusts relying on one buyer, and wants a second address while one is free.",
    }
    says = ["90 days|ninety days|90-day", "oven", "flats|lease ends|landlord"]
    says.append("dissent|disagree|object|minority|against|oppos|prefer|case for")
    return Job(
        "panel",
        "Which plan should our bakery co-operative put to its members? Give what each adds to the yearly surplus, and say where we still disagree.",
        files,
        Key(["46000", "34000", "21000"], says),
        options=["Night shift", "Second shop", "New oven"],
        guests=[{"name": name, "description": stake} for name, stake in people.items()],
    )


def memo(rng):
    rows = []
    for number in range(5_000):
        kind = rng.choice(["Hotel", "Meals", "Meals", "Rail", "Taxi", "Supplies"])
        amount = round(rng.uniform(70, 205) if kind == "Hotel" else rng.uniform(6, 120), 2)
        day = date(2024, 1, 1) + timedelta(rng.randrange(366))
        team = rng.choice(["Sales", "Sales", "Field service", "Finance", "Research"])
        status = "Rejected" if rng.random() < 0.07 else "Paid"
        rows.append([f"C{10_001 + number}", day, team, kind, amount, status])
    paid = [row for row in rows if row[5] == "Paid"]
    sales, sales_claimed = (sum(row[4] for row in each if row[2] == "Sales") for each in (paid, rows))
    hotels = [row for row in paid if row[3] == "Hotel"]
    over = sum(row[4] > (150 if row[1] < date(2024, 7, 1) else 180) for row in hotels)
    files = {
        "claims.csv": as_csv([["Claim", "Date", "Team", "Category", "Amount", "Status"], *rows]),
        "policy.md": "# Expenses policy\n\n1. Spending means claims that were paid. A rejected claim counts in no report.\n2. A hotel claim is for one night, and its limit is £150.\n3. Claims are made within 60 days, with a receipt.\n4. Travel is by rail in standard class where that is practical.\n\n## Amendment of 12 June 2024\n\nFor claims dated 1 July 2024 or later, the figure in rule 2 is £180.\n",
        "memo.md": f"# Expenses in 2024\n\nTo the audit committee\n\nWe spent £{sum(row[4] for row in paid):,.0f} on expenses in 2024. We rejected {len(rows) - len(paid)} claims. "
        f"The Sales team spent the most, at £{sales_claimed:,.0f}. The average hotel claim that we paid was £{sum(row[4] for row in hotels) / len(hotels):.2f}, "
        f"and {sum(row[4] > 150 for row in hotels)} paid hotel claims were over the policy's limit.\n",
    }
    question = "Check the five figures in memo.md against the claims and the policy before it goes to the audit committee. Give the right value of any that is wrong."
    return Job("tasks", question, files, Key([f"{sales:.0f}", str(over)]))
