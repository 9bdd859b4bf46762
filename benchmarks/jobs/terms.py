"""The routine clauses of an agreement, among which a job hides the few that matter."""

from .job import spin

SUBJECTS = {
    "Staff": "the vetting and training of staff",
    "Site access": "keys, passes and access to the premises",
    "Health and safety": "risk assessments and safe methods of work",
    "Equipment": "the upkeep of tools and equipment",
    "Quality": "inspections of the standard of work",
    "Complaints": "the handling of complaints",
    "Confidentiality": "the safekeeping of confidential papers",
    "Insurance": "the renewal of its insurance policies",
    "Environment": "waste, packaging and the use of energy",
    "Continuity": "plans for fire, flood and loss of power",
    "Reporting": "the preparation of management reports",
    "Changes": "requests to vary the services",
    "Ethics": "gifts, hospitality and conflicts of interest",
    "Equality": "fair treatment at work",
    "Publicity": "the use of the Customer's name and marks",
    "Materials": "the sourcing and storage of materials",
    "Vehicles": "parking, loading and the conduct of drivers",
    "Security": "alarms and the reporting of incidents",
    "Invoices": "purchase order numbers and the form of invoices",
    "Handover": "the return of property when the services end",
    "Meetings": "the agenda and minutes of review meetings",
    "Permits": "the licences and permits that the work needs",
}
CLAUSES = [
    "The Supplier shall <keep|maintain|hold> a written procedure for {}, and shall <review|revisit> it <each year|every six months|after any material incident> together with the Customer's contract manager.",
    "Records concerning {} shall be <kept|retained|preserved> for <two|three|six> years, and <produced|made available> within <five|ten|fifteen> working days of a written request.",
    "Each party shall <name|appoint|nominate> one person to answer for {}, and shall tell the other <promptly|without delay|within a week> when that person is replaced or is absent for long.",
    "The Customer may, on <reasonable|seven days'|two weeks'> notice and in working hours, <audit|inspect|examine> the arrangements for {}, provided that it does not <disrupt|hinder> the Supplier's other business.",
    "Where a <shortcoming|failure|lapse> is found in {}, the Supplier shall <propose|submit> a plan to put it right within <ten|fourteen|twenty> days, and carry out that plan at its own expense.",
    "Any <disagreement|dispute|difference> about {} goes first to the contract managers and, if <still open|unresolved> after <fourteen|twenty-one|thirty> days, to a director of each party.",
    "The Supplier <warrants|confirms|undertakes> that its practice as to {} <meets|complies with> the law in force and the standard of a <competent|careful and experienced> provider of like services.",
    "The Customer shall give such <help|information|co-operation> with {} as is reasonably asked for, and the Supplier is not liable for a delay <caused by|that results from> the lack of it.",
    "No <waiver|indulgence|forbearance> in respect of {} binds a party unless it is in writing, nor does it <extend|apply> to a later occasion of the same kind.",
    "If the law on {} changes, the parties shall <meet|confer> within <one month|six weeks> and agree in good faith what must be done; until then the existing arrangements <stand|continue>.",
]


def agreement(rng, title, terms, size):
    """About `size` characters, with each of `terms` as one clause somewhere among the rest."""
    headings = rng.sample(list(SUBJECTS), min(len(SUBJECTS), size // 650))
    each = round((size - len("".join(terms))) / len(headings) / 190)
    sections = {
        heading: [spin(rng, clause).format(SUBJECTS[heading]) for clause in rng.sample(CLAUSES, each)]
        for heading in headings
    }
    for term in terms:
        clauses = sections[rng.choice(headings)]
        clauses.insert(rng.randint(0, len(clauses)), spin(rng, term))
    lines = [title]
    for number, (heading, clauses) in enumerate(sections.items(), 1):
        lines += [f"{number}. {heading.upper()}", *(f"{number}.{at} {c}" for at, c in enumerate(clauses, 1))]
    return "\n\n".join(lines) + "\n"
