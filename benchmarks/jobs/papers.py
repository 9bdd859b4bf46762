"""Jobs on a few papers that fit any window: two decisions, a critique and a guide."""

from .job import Job
from .key import Key
from .terms import agreement


def premises(rng):
    files = {
        "tanners-yard.md": "# Tanner's Yard, first floor\n\nA bright, open floor of 2,400 sq ft, with a passenger lift and room for 30 desks.\n\n| | |\n| --- | --- |\n| Rent | £24.50 a sq ft a year |\n| Service charge | £5.25 a sq ft a year |\n| Term | Five years |\n| Incentive | Six months free of rent* |\n\nA deposit of £15,000 is returned at the end. Prices exclude VAT.\n\n*The service charge is payable from the first day.\n",
        "quillon-house.md": "# Quillon House, suite 4\n\nOne simple price: £6,960 a month including VAT at 20%, fixed for five years, with all services. The suite is on the ground floor, has level access, and seats 28.\n\nThere is a joining fee of £3,000 plus VAT. Parking is optional, at £90 a space a month.\n",
        "maltings.md": "# The Maltings, top floor\n\nOur best value: £14,250 a quarter plus VAT, services included, fixed for five years. 32 desks under the original beams. The building has a lift.\n",
        "viewing-notes.txt": "Viewings, 6 May (Ines)\n\nTanner's - nice light, kitchen is tired. Agent says the incentive is being looked at, will write.\nQuillon - a bit corporate. Nobody needs the parking.\nMaltings - everyone's favourite!! Lift goes as far as 2, then a short spiral stair to ours. Listed building, so agent says no alterations at all.\n",
        "agent-email.txt": "From: lettings@tannersyard.example\nDate: 14 May\nSubject: RE: first floor\n\nInes,\n\nThe landlord has had other interest and will now give three months, not the period in the brochure. He also wants £7,500 plus VAT towards the new cabling, paid once.\n\n> Could you confirm the six months rent free?\n",
        "needs.md": "# What we need\n\nWe are 26 people, one of whom uses a wheelchair. We reclaim VAT, so compare prices without it. Among the offices that work for all of us, the lowest cost over five years decides.\n",
    }
    tanners = 5 * 2_400 * (24.50 + 5.25) - 2_400 * 24.50 / 4 + 7_500
    quillon = 60 * 6_960 / 1.2 + 3_000
    key = Key([f"{tanners:.0f}", f"{quillon:.0f}"], ["stair"], "Tanner['’]?s", others=["Quillon", "Maltings"])
    question = "Which office should we take? Give the five-year cost of each."
    return Job("panel", question, files, key, ["Tanner's Yard", "Quillon House", "The Maltings"])


def vans(rng):
    offers = {
        "Oxlade": (409, 1_200, 15_000, 11, "Servicing is included.", "Each van carries 1,150 kg."),
        "Pemberly": (455, 900, 20_000, 8, "Servicing costs a further £22 a van a month.", "Each van carries 1,080 kg."),
        "Rookwood": (389, 600, 25_000, 6, "Servicing is included.", "Each van is rated at 1,020 kg before the chiller, which weighs 140 kg, is fitted."),
    }  # fmt: skip
    files = {}
    for name, (rent, first, miles, pence, *more) in offers.items():
        terms = [
            f"The hire of each chilled van is £{rent} a month, for 48 months.",
            f"A delivery and livery charge of £{first:,} is paid once for each van.",
            f"Each van may run {miles:,} miles a year, and every further mile costs {pence}p.",
            *more,
        ]
        files[f"{name.lower()}-quote.txt"] = agreement(
            rng, f"{name} Vehicle Hire: terms quoted on 2 September", terms, 6_000
        )
    files["oxlade-quote-FINAL.txt"] = (
        "Oxlade Vehicle Hire: indicative quote of 11 July, valid for 30 days\n\nChilled vans at £365 a month for 48 months, with 25,000 miles a year and servicing included.\n"
    )
    files["fleet.csv"] = (
        "Round,Miles a year,Heaviest load (kg)\nNorth,24000,870\nCoast,31000,940\nTown,12000,910\nHills,22000,905\n"
    )
    oxlade = 4 * (48 * 409 + 1_200) + 4 * 0.11 * (9_000 + 16_000 + 7_000)
    pemberly = 4 * (48 * (455 + 22) + 900) + 4 * 0.08 * (4_000 + 11_000 + 2_000)
    key = Key([f"{oxlade:.0f}", f"{pemberly:.0f}", "880"], choice="Oxlade", others=["Pemberly", "Rookwood"])
    question = "It is 9 September. We need four chilled vans from one firm, each kept to one of our rounds. Whose offer should we accept, and what does each cost over the whole hire?"
    return Job("tasks", question, files, key)


def critique(rng):
    files = {
        "plan.md": """# Proposal: an after-school club at Wrenfield Hall

## The need
Our survey shows that 80% of the school's families want a club, so we expect to be full from the first week.

## The offer
We will take 48 children, from 15:15 to 18:30, five days a week for 38 weeks, at £12 a session. That brings £109,440 a year. Four staff will be on duty at each session.

## Costs a year
| Item | Cost |
| --- | ---: |
| Staff | £52,400 |
| Hall | £11,400 |
| Food | £13,680 |
| Insurance and registration | £2,900 |
| Materials | £4,100 |
| **Total** | **£74,480** |

This leaves £34,960, from which we will repay the £20,000 start-up loan within the first year.

## Timetable
We apply for registration on 1 July, hire in August, and open on 4 September.

## Risks
Families who pay late will be reminded. A member of the committee will cover for sickness.
""",
        "hall-letter.txt": "Wrenfield Hall Trust\n\nDear committee,\n\nWe can offer the hall on weekdays in term time at £60 an afternoon. Our fire certificate is for 40 persons in all, adults included. The kitchen may be used for cold food. The tenancy may be ended on a term's notice.\n",
        "survey.md": "# Parents' survey\n\nThe form went to all 310 families, and 45 sent it back.\n\n| Would you use a club? | Families |\n| --- | --- |\n| Every day | 11 |\n| One or two days a week | 25 |\n| No | 9 |\n",
        "council-guidance.txt": "Starting a club: notes from the council\n\nA club may not open until it is registered. Allow at least 12 weeks from the day you apply. There must be one adult for each 12 children, and one who is trained in first aid. Keep a register of each session.\n",
    }
    key = Key(["84480", "45", "40"], ["fire|certificate", "(12|twelve)[ -]week"])
    question = "What is wrong with this proposal? The committee votes on it next week."
    return Job("panel", question, files, key, critique="plan.md")


def guide(rng):
    files = {
        "handbook-2021.md": """# Marlpit Community Larder: handbook

## Opening
Collect the key from the safe by the side door. Read both fridges, and write the readings in the blue book. A fridge above 8°C is not to be used: tape it shut and ring the duty lead on extension 214.

## Donations
Weigh and log everything. We take tins, dry goods and sealed chilled food. We never take home cooking, alcohol or opened packs. Food past its use-by date is thrown away. Dry food may be given out for 90 days after its best-before date.

## Visitors
Each household may take 10 items a visit, once a week. Ask about allergies every time. Never ask for proof of income. Tell the duty lead the same day of any worry about a child.

## Lifting
Nobody lifts more than 15 kg alone. The trolley is under the stairs.

## Closing
Two people count the donations tin and both sign. Wipe the surfaces, read the fridges again, and return the key.
""",
        "minutes-2023-11.txt": "Trustees, 9 November 2023\n\n1. After the inspector's visit, AGREED that the fridge limit is 5°C from now on.\n2. Proposed to raise the allowance to 20 items. NOT carried, for lack of stock.\n3. The treasurer reported a balance of £3,412.\n",
        "minutes-2024-04.txt": "Trustees, 18 April 2024\n\n1. Stock is better. AGREED: 14 items, and 18 for a household of five or more.\n2. Discussed whether to take baby formula. Left to a later meeting; until then it is not accepted.\n3. Thanks were given for the new shelves.\n",
        "noticeboard.txt": "PLEASE READ (June 2024)\n\nPhones have changed!! Duty lead is now ext. 305.\nThe key safe is gone - sign for the key at the library desk next door.\nWhoever has the good scissors, bring them back.\n",
        "handbook-ideas-DRAFT.md": "# Ideas, not agreed\n\n- Extend best-before to 180 days?\n- Let one person close up?\n- An app in place of the blue book?\n",
    }
    key = Key(["5", "14", "18", "305", "90", "15"], ["library", "formula", "allerg", r"\b5 ?(°|degrees)"])
    question = "Write a guide of about 700 words to a first shift at the larder, for new volunteers, with the rules as they stand today."
    return Job("tasks", question, files, key)
