"""What a panel's prompts start with: the rules, the topic, the documents, the cast and the talk so far."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from ...services.bundle import GUEST
from ...services.llm import Part, Prompt
from ...state.panel import Guest, PanelState
from ...state.records import Persona, Turn, position
from ..common.calls import Calls
from ..common.step import Step


def title(person: Persona) -> str:
    return f"{person['name']} ({position(person)})" if position(person) else person["name"]


class PanelContext(Calls[PanelState]):
    def __init__(self, state: PanelState, step: Step, role: str) -> None:
        super().__init__(state, step, role)
        self.setup = state.setup

    @cached_property
    def shared(self) -> Prompt:
        """How every call after casting starts. It holds nothing private, and the director needs only the record."""
        documents = self.evidence.listing() if self.role == "director" else self.evidence.prefix(self.role)
        return self._starting_with(documents)

    def _starting_with(self, documents: Sequence[Part]) -> Prompt:
        setup, own = self.setup, self.role.removeprefix(GUEST)
        is_show = setup.purpose == "show"
        rules = self.say("rules", setting=setup.setting, show=is_show, under_review=setup.under_review)
        review = "" if is_show else self.say("_review", research=setup.research)
        cast = [
            Part(self._introduction(person), "essential" if person["name"] == own else "cast")
            for person in (setup.director, *setup.guests)
        ]
        system = [Part(f"{rules}\n"), Part(review and f"{review}\n", "cast"), *self._outset.system]
        return Prompt([*system, *documents, Part("\nCast:"), *cast], self._talk())

    @cached_property
    def _outset(self) -> Prompt:
        setup = self.setup
        facts = [Part(f"- {fact}", "facts") for fact in setup.background]
        topic = self.say("topic", topic=setup.topic, options=setup.options)
        return Prompt([*self.circumstances, Part(topic), Part("Everyone knows:" * bool(facts)), *facts])

    def _talk(self) -> list[Part]:
        """A summary stands for the turns that have been folded, and for the openings with them."""
        state, folded = self.state, self.state.minutes.get("folded", 0)
        after: dict[int, list[Part]] = defaultdict(list)  # by the turn that they follow
        for number, opening in enumerate([] if folded else state.openings, 1):
            if opening["text"]:
                after[1].append(Part(f"[opening {number}] {opening['guest']}: {opening['text']}", "history"))
        for aside in state.asides:
            after[max(aside["after"], folded)].append(Part(aside["text"], "facts"))
        parts = [Part(f"Earlier: {state.minutes.get('summary')}", "facts"), *after[folded]] if folded else []
        for turn in state.transcript[folded:]:
            parts += [Part(self._line(turn), "history", turn["turn"]), *after[turn["turn"]]]
        return parts

    def _line(self, turn: Turn) -> str:
        text = "(asks the topic, as it stands above)" if turn["text"] == self.setup.topic else turn["text"]
        return f"[turn {turn['turn']}] {turn['speaker']}: {text or '(says nothing)'}"

    def _introduction(self, person: Guest) -> str:
        leads = ", who leads" if person["name"] == self.state.director_name else ""
        return f"- {title(person)}{leads}: {person['description']}".rstrip(": ")

    @property
    def variables(self) -> dict[str, Any]:
        state, setup = self.state, self.setup
        statuses = (
            f"{number} {'parked' if 'parked' in point else point['status']}{' (not yet put)' * (not point['turns'])}"
            for number, point in enumerate(state.points, 1)
        )
        return super().variables | {
            "director": state.director_name,
            "purpose": setup.purpose,
            "votes": bool(setup.options),
            "turn": len(state.speeches) - len(setup.guests),  # counted from the second round
            "length": self.language.length(setup.word_limit),
            "points": ", ".join(statuses),
            "research": state.research_left if setup.research else None,
        }
