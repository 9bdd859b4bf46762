"""How right the check of claims is, in both directions.

    python benchmarks/claims.py answers benchmarks/answers/tuned/*.toml
    python benchmarks/claims.py wice DATA/claims.jsonl --count 175

`answers` checks right answers, and then copies of each with one thing changed. `wice` checks claims that people
labelled. Without --model no model is called, so whatever is flagged, code flagged: `answers` then has a stand-in
checker that agrees with everything, and gives the sums and the proposals that the answer's file lists.
"""

import argparse
import json
import random
import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

from convener.nodes.answer.claims import Check
from convener.nodes.common.step import Step
from convener.nodes.tasks.small import calls_for
from convener.services.bundle import Services
from convener.services.llm import Templates
from convener.services.retrieval import Library
from convener.state.tasks import TasksSetup, TasksState

STATUSES = ("supported", "unconfirmed", "unsupported")
# Not the product's own pattern, so that what it overlooks is changed too. Years, days and list numbers are left.
NUMBER = r"(?<![\w.,:])(?!(?:19|20)\d\d\b|\d\d? [A-Z][a-z]+\b|\d\. |(?<=\n\| )\d \||\d+:\d)\d+(?:[,.]\d+)*"
UNITS = {
    "$": "€", "€": "$", "£": "$", " euros": " dollars", " kg": " lb", " km": " miles", " GB": " TB", " days": " weeks",
    " hours": " days", " a month": " a year", " a year": " a month", " million": " billion", " litres": " gallons",
}  # fmt: skip


@cache
def services():
    return Services(Templates("convener.nodes.tasks"))


def checker(key, question, documents, queries=()):
    """For a run in which every document was read."""
    library = Library(documents)
    shown = [
        dict(zip(("document", "first", "last"), (n, *library.extent(n)[1:]), strict=True))
        for n in library.names
    ]
    setup = TasksSetup(key=key, objective=question)
    state = TasksState(setup=setup, library=documents, shown=shown, queries=[*queries])
    return calls_for("checker", state, Step(services()))


class Job:
    def __init__(self, file):
        self.name, self.given = file.stem, tomllib.loads(file.read_text("utf-8"))
        files = sorted((file.parent / self.given["folder"]).iterdir()) if "folder" in self.given else []
        texts = self.given.get("documents", {}) | {each.name: each.read_text("utf-8") for each in files}
        self.documents = [{"name": name, "text": text} for name, text in texts.items()]
        calls, asked = checker(self.name, "", self.documents), enumerate(self.given.get("queries", []), 1)
        self.queries = [
            {"id": n, **calls.evidence.documents.tables.query(sql, calls.step.account.cancel)}
            for n, sql in asked
        ]
        self.answer, self.prompts = self.given["answer"], []

    def claims(self, answer, with_model):
        calls = checker(self.name, self.given["question"], self.documents, self.queries)
        if not with_model:
            calls.judges_claims, calls.step.call = True, self.agree
        sums = ({"expression": expression} for expression in self.given.get("calculate", []))
        used = [{"name": "calculate", "args": args, "output": "", "failed": False} for args in sums]
        return Check(calls, used).claims(answer)

    def agree(self, call):
        text = "\n".join(part.text for part in (*call.prompt.system, *call.prompt.user))
        self.prompts.append(text)
        sources = dict(re.findall(r'<source id="(S\d+)".*?\n(.*?)\n</source>', text, re.DOTALL))
        notes = {"verdict": "supported", "sums": self.given["sums"], "own_figures": self.given["own"]}
        verdicts = [
            notes
            | {
                "claim": int(n),
                "quotes": sources[source].split("\n")[-1:] if source and "Quote." in rest else [],
            }
            for n, source, rest in re.findall(
                r"^Claim (\d+): .*\n(?:  Its sources: (S\d+))?(.*)", text, re.MULTILINE
            )
        ]
        return call.reply(verdicts=verdicts)


def changes(job, dice):
    """Each one's kind, the span that it replaces, and the new text. Citations and proposals stay."""
    text = re.sub(r"\[[^\]]*\]", lambda found: "\0" * len(found[0]), job.answer)
    for own in job.given["own"]:
        text = re.sub(rf"(?<![\d.,]){re.escape(own)}", "\0" * len(own), text)
    numbers = [*re.finditer(NUMBER, text)]
    for number in numbers:
        at = dice.choice([digit.start() for digit in re.finditer(r"\d", number[0])][:3]) + number.start()
        yield "a digit", at, at + 1, dice.choice([digit for digit in "123456789" if digit != text[at]])
    for sign in re.finditer(r"(?<= )[-+−](?=[$€£]?\d)", text):
        yield "a sign", *sign.span(), "−" if sign[0] == "+" else "+"
    for old, new in UNITS.items():
        pattern = (
            rf"{re.escape(old)}(?=\d)" if len(old) == 1 else rf"(?:(?<=\d)|(?<=\d km)|(?<=\d GB)){old}\b"
        )
        yield from (("a unit", *unit.span(), new) for unit in re.finditer(pattern, text))
    cells = [number for number in numbers if text[text.rfind("\n", 0, number.start()) + 1] == "|"]
    for cell, other in zip(cells, cells[1:], strict=False):  # noqa: RUF007
        if cell[0] != other[0]:
            yield "another cell's figure", *cell.span(), other[0]
    for verb in re.finditer(r"\b(?:is|are|must|may|has(?= not))( not)?\b(?=[^.\n]*\0)", text):
        yield 'a "not"', *verb.span(), verb[0].removesuffix(" not") if verb[1] else f"{verb[0]} not"


def flagged(claims):
    return [claim for claim in claims if claim["status"] != "supported"]


def answers(args):
    counts, made, caught = Counter(), Counter(), Counter()
    for job in map(Job, args.data):
        dice, claims = random.Random(f"{args.seed} {job.name}"), job.claims(job.answer, args.model)
        every, alarms = [*changes(job, dice)], flagged(claims)
        counts.update(claims=len(claims), flagged=len(alarms), figures=sum(c[0] == "a digit" for c in every))
        print(
            f"{job.name}: {len(claims)} claims, prompts of {[len(text) for text in job.prompts]} characters"
        )
        for claim in alarms:
            print(f"  false alarm: {claim['text']} {claim['why']}")
        every = [change for change in every if not args.kind or change[0] in args.kind]
        for kind, start, end, new in dice.sample(every, min(args.sample or len(every), len(every))):
            changed = job.answer[:start] + new + job.answer[end:]
            old = {claim["why"] for claim in alarms}
            found = [claim for claim in flagged(job.claims(changed, args.model)) if claim["why"] not in old]
            is_caught = any(claim["start"] <= start <= claim["end"] for claim in found)
            made[kind] += 1
            caught[kind] += is_caught
            if args.misses and not is_caught:
                print(
                    f"  missed {kind}: {changed[max(0, start - 40) : start]!r} {changed[start : end + 25]!r}"
                )
    print(
        f"{counts['flagged']} of {counts['claims']} right claims flagged; they hold {counts['figures']} figures"
    )
    for kind, count in made.items():
        print(f"{kind:24} {caught[kind]} of {count} caught ({caught[kind] / count:.0%})")


def wice(args):
    cases = [*map(json.loads, args.data[0].read_text("utf-8").strip().split("\n"))][args.skip :][: args.count]
    cases = random.Random(args.seed).sample(cases, args.sample) if args.sample else cases
    counts = Counter()
    for case in cases:
        # As a table's cell, so that a claim of two sentences is judged whole. No label gets this far.
        calls = checker(case["id"], "", [{"name": "page.txt", "text": "\n".join(case["evidence"])}])
        calls.judges_claims &= args.model
        cell = " ".join(case["claim"].replace("|", " ").split())
        (claim,) = Check(calls).claims(f"| {cell} [page.txt] |")
        counts[case["label"], claim["status"]] += 1
        if args.misses and case["label"] == "supported" and claim["status"] == "unsupported":
            print(f"false alarm: {cell} {claim['why']}")
    print(f"{'label':20}", *(f"{status:>12}" for status in STATUSES))
    for label in sorted({case["label"] for case in cases}, reverse=True):
        print(f"{label:20}", *(f"{counts[label, status]:12}" for status in STATUSES))


def main():
    sets = {"answers": answers, "wice": wice}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    option = parser.add_argument
    option("set", choices=sets)
    option("data", type=Path, nargs="+")
    option("--model", action="store_true", help="let the model that the settings name be the checker")
    option("--sample", type=int, metavar="N", help="take N claims, or N changes of each answer, at random")
    option("--seed", type=int, default=0, help="chooses the changes and the sample")
    option("--misses", action="store_true", help="print what the check gets wrong")
    option("--kind", action="append", help="answers: make only changes of this kind")
    option("--skip", type=int, default=0, metavar="N", help="wice: pass over the first N claims")
    option("--count", type=int, metavar="N", help="wice: take N claims in file order")
    args = parser.parse_args()
    sets[args.set](args)


if __name__ == "__main__":
    main()
