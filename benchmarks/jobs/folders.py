"""Questions over a folder that is larger than the window, where no one word finds the answer."""

from itertools import cycle, product

from .job import Job, spin
from .key import Key
from .terms import agreement

SIZE = 45
MAY_RAISE = [
    "The Supplier may revise the fee on thirty days' notice, and the new figure then binds the Customer.",
    "On each anniversary the sum payable becomes whatever the Supplier's published tariff then shows.",
    "Should its own outgoings grow, the Supplier is entitled to pass the difference on, and need only say so.",
    "The amount due for later years is for the Supplier alone to determine.",
    "The Customer accepts in advance any uplift that is shown on the Supplier's January statement.",
    "Nothing here prevents the Supplier from charging more, at its discretion, after the first six months.",
    "The Supplier can substitute a new rate card at any time; the Customer's approval is not a condition.",
    "Remuneration is reassessed each spring by the Supplier, whose decision is final.",
    "The Customer shall bear such surcharges as the Supplier sees fit to introduce.",
]
MAY_NOT = [
    "The Supplier may propose a price increase on thirty days' notice, which has no effect unless the Customer signs it.",
    "The fee is fixed for the whole term, whatever happens to the Supplier's costs.",
    "No revision of the tariff applies to the Customer without its written consent.",
    "The Supplier may at its discretion lower the fee, but never raise it.",
    "The parties review the rates each spring; failing agreement, the old ones continue.",
    "The Supplier may change its delivery days without consent. The sum payable can be changed only by both parties.",
]
LEAKS = [
    "Staff put out buckets in the top corridor whenever it rains.",
    "Daylight shows between the slates, and the boards beneath were wet after last night's storm.",
    "A brown patch on the upstairs ceiling grows with each downpour.",
    "The felt over the store has split, and drips were falling on the shelves during a shower.",
    "Failed flashing lets the weather run down the inside of the chimney breast.",
    "The skylight's seal has perished; the carpet below is soaked on wet days.",
    "Melting snow came through the loft hatch in February, and rain has done so ever since.",
    "The valley gutter has rusted through, and discharges into the attic.",
    "Wind has lifted the ridge, so that the loft insulation is sodden after bad weather.",
]
NO_LEAKS = [
    "The roof leak that was reported last year has been mended, and all was dry in heavy rain.",
    "A stain on the ceiling comes from a dripping radiator valve on the floor above.",
    "The roof is old, but no water gets in. Moss should be cleared.",
    "There is a leak under the kitchen sink, with a bucket beneath it.",
    "Damp on the upstairs wall is condensation; the covering above was hosed and is sound.",
    "Rain blows in under the front door, whose threshold is worn.",
]
PARTS = [
    "boiler",
    "wiring",
    "fire doors",
    "windows",
    "floor coverings",
    "handrails",
    "emergency lights",
    "drains",
    "fencing",
    "car park",
    "kitchen fittings",
    "toilets",
    "alarm panel",
    "signs",
    "ventilation",
    "paintwork",
    "ramp",
    "locks",
]
REMARKS = [
    "<Examined|Looked over|Checked> <with the caretaker|from floor level|as far as access allowed>. <Wear is in keeping with age|The condition is fair|Little has changed since the last visit>, and <no work is needed now|routine care will do|it can wait for the next cycle>.",
    "<The log|The site file|The service record> <was up to date|had a gap in the summer|could not be found at first>. <Users|Volunteers|The cleaners> <raise no complaint|mention small faults that come and go|would like an upgrade>; <we saw nothing urgent|we suggest another look in a year>.",
    "<Renewed|Overhauled|Partly replaced> <three|five|eight> years ago, <to a good standard|by a local firm|after a complaint>. <Some scuffing and loose fixings were noted|Minor marks were seen|One fitting is missing>, which <the caretaker can see to|do not affect use>.",
]
ADVICE = "<The trustees should|The hall committee may wish to|We advise the manager to> <keep a dated photograph|ask hirers to report changes|file the next service sheet|add this to the monthly round>."


def names(rng, starts, ends):
    return rng.sample(["".join(pair) for pair in product(starts.split(), ends.split())], SIZE)


def suppliers(rng):
    firms = names(rng, "Arn Bex Cul Drev Elm Fal Gor Hask Ith", "wick combe holt stead mere")
    fees = {firm: rng.randrange(40, 900) * 60 for firm in firms}
    clauses = dict(zip(firms, MAY_RAISE + [MAY_NOT[at % 6] for at in range(SIZE - 9)], strict=True))
    files = {}
    for firm, trade in zip(firms, cycle(["Cleaning", "Couriers", "Catering", "Print", "Security"])):
        fee = rng.choice(
            [f"£{fees[firm]:,} a year"] * 2
            + [f"£{fees[firm] // 12:,} a month", f"£{fees[firm] // 4:,} a quarter"]
        )
        title = f"SERVICES AGREEMENT of 2023 between {firm} {trade} Ltd (the Supplier) and Lowmarsh College (the Customer)"
        terms = [f"<The Customer shall pay|The fee is|The services are provided for> {fee}.", clauses[firm]]
        files[f"agreement-{len(files) * 37 % 101 + 200}.txt"] = agreement(rng, title, terms, 3_200)
    gave_up, gained = firms[0], firms[9]
    files["letter-2024-02.txt"] = (
        f"Signed for {gave_up} and for Lowmarsh College, February 2024\n\nIn return for prompt payment, {gave_up} gives up its right to alter what it charges. Any change now needs both signatures.\n"
    )
    files["letter-2024-06.txt"] = (
        f"Signed for {gained} and for Lowmarsh College, June 2024\n\nIn return for longer hours, and despite the agreement, {gained} may from now on set its own fee for each new year by telling the College.\n"
    )
    key = Key(
        [str(sum(fees[firm] for firm in firms[1:10]))], names=firms[1:10], others=[gave_up, *firms[10:]]
    )
    question = "Which of our suppliers can now put up their price without our agreement? List those first, and give the total that we pay them a year."
    return Job("tasks", question, files, key)


def buildings(rng):
    halls = names(rng, "Ash Brock Cray Dun Fen Gar Hol Kex Lud", "ley thorpe den worth cote")
    costs = {hall: rng.randrange(30, 400) * 25 for hall in halls}
    findings = dict(zip(halls, LEAKS + [NO_LEAKS[at % 6] for at in range(SIZE - 9)], strict=True))
    files = {}
    for hall in halls:
        notes = [
            f"{part.capitalize()}. {spin(rng, rng.choice(REMARKS))} {spin(rng, ADVICE)}"
            for part in rng.sample(PARTS, len(PARTS))
        ]
        notes.insert(
            rng.randrange(len(notes)),
            f"{spin(rng, '<General|Other matters|Fabric|Also noted>')}. {findings[hall]}",
        )
        cost = spin(
            rng,
            f"<Allow|We put the work at|Our estimate is> £{costs[hall]:,} for all that this report describes.",
        )
        title = f"# {hall} Hall: condition survey of {rng.randint(1, 28)} {rng.choice(['April', 'May'])} 2024"
        insured = f"The building is insured for £{rng.randrange(200, 900)},000."
        files[f"survey-{len(files) * 37 % 101 + 500}.md"] = "\n\n".join([title, insured, *notes, cost]) + "\n"
    mended, requoted = halls[:2]
    costs[requoted] += 1_850
    files["works-update.txt"] = (
        f"Works update, August 2024\n\n{mended}: everything in the survey has been put right and signed off.\n{requoted}: not started. The builder's price of £{costs[requoted]:,} replaces the surveyor's figure.\n"
    )
    key = Key([str(sum(costs[hall] for hall in halls[1:9]))], names=halls[1:9], others=[mended, *halls[9:]])
    question = "Which of our halls still have a leaking roof? List those first, and give the total of the latest estimates for the work at those halls."
    return Job("tasks", question, files, key)
