"""Every request that a panel makes. Nodes send them, and the estimate measures them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...services.language import Language
from ...services.llm import INTEGER, TEXT, Part, Prompt, Request, Schema, list_of, one_of, record
from ...services.text import clip, sentences
from ...state.inputs import PROPOSED_GUESTS
from ...state.panel import Guest, PanelState
from ...state.records import Passage, Persona, Turn, position
from ..common.passages import quoted
from ..common.requests import BaseRequests
from ..common.step import Step
from .notes import revelations, unsaid

CREATIVE = 1.0
PERSONA_WORDS = 40
SUMMARY_WORDS = 250
WORKING = re.compile(r"working|meeting|review|committee|board|workshop|hearing|회의|会議", re.IGNORECASE)


def title(person: Persona) -> str:
    return f"{person['name']} ({position(person)})" if position(person) else person["name"]


class Requests(BaseRequests):
    def __init__(self, state: PanelState, step: Step) -> None:
        super().__init__(step, Language.of(state.setup["topic"], state.setup["language"]))
        self.state, self.setup = state, state.setup
        self.director = self.setup["director"]["name"]
        self.words = self.setup["word_limit"]

    def sharpen(self) -> Request:
        return self._request("sharpen", self._opening, 45)

    def propose(self) -> Request:
        schema = record(
            **dict.fromkeys(("supporter", "opponent", "third_way"), record(job=TEXT, belief=TEXT))
        )
        words = PROPOSED_GUESTS * (PERSONA_WORDS + 25)
        return self._request("propose", self._opening, words, schema, CREATIVE)

    def persona(self, person: Guest) -> Request:
        return self._request(
            "persona", self._opening, PERSONA_WORDS, None, CREATIVE,
            who=title(person), name=person["name"], leads=person["name"] == self.director,
            seat=[*self.state.names, self.director].index(person["name"]),
            guests=[clip(title(guest), 100) for guest in self.setup["guests"]],
        )  # fmt: skip

    def respond(self) -> Request:
        return self._spoken("respond", self.shared, self.words * 0.6, last=self._last_guest)

    def choose_speaker(self, eligible: Sequence[str]) -> Request:
        # The whole cast, though only some are eligible: a schema that changed would defeat the cache.
        schema = record(speaker=one_of(self.state.names), why=self._why)
        return self._request(
            "choose_speaker", self.shared, 14 + self._longest_name, schema, eligible=eligible
        )

    def prompt_speaker(self, speaker: str, unshared: bool) -> Request:
        values = {
            "speaker": speaker,
            "last": self._last_guest,
            "first": not self.state.speeches_of(speaker),
            "unshared": unshared,
        }
        return self._spoken("prompt_speaker", self.shared, self.words * 0.7, **values)

    def direct(self, eligible: Sequence[str], unshared: bool) -> Request:
        choice = {"speaker": one_of(self.state.names), "why": self._why} if eligible else {}
        schema = record(comment=TEXT, **choice, question=TEXT)
        words = self.words + 50 + self._longest_name
        return self._request(
            "direct",
            self.shared,
            words,
            schema,
            self.setup["temperature"],
            eligible=eligible,
            unshared=unshared,
        )

    def close(self) -> Request:
        return self._spoken("close", self.shared, self.words * 1.2)

    def speak(self, guest: Guest, passages: Sequence[Passage] = (), facts: Sequence[str] = ()) -> Request:
        """`facts` are those of the guest's notes that this speech is to tell."""
        asked = self.state.transcript[-1]["text"] if self.state.transcript else ""
        question = "".join(sentences(asked)[-1:])
        request = self._spoken(
            "speak", self._private(guest, facts).then(*quoted(passages)), self.words + (15 if passages else 0),
            speaker=guest["name"], persona=clip(guest["description"], 300), question=clip(question, 300),
            first=not self.state.speeches_of(guest["name"]), unshared=bool(facts), cites=bool(passages),
        )  # fmt: skip
        # A guest who copies an earlier speech in place of their notes is asked again with none to copy.
        alone = [part for part in request.prompt.user if part.kind != "history"]
        return replace(request, second_try=Prompt(request.prompt.system, (), alone)) if facts else request

    def bid(self, guest: Guest) -> Request:
        return self._request("bid", self._private(guest), 10, record(bid=INTEGER), speaker=guest["name"])

    def vote(self, guest: Guest, passages: Sequence[Passage] = ()) -> Request:
        options = self.setup["options"]
        # Asked for its choice alone, a model picks what sounds best and overlooks what rules it out.
        keys = [re.sub(r'["\\\s]+', " ", clip(option, 80)) for option in options]
        schema = record(against=record(**dict.fromkeys(keys, TEXT)), reason=TEXT, option=one_of(options))
        words = 55 * len(options) + 70 + max(map(len, options)) // 4
        # Facts that came out early are drowned by the talk after them, or folded into a summary.
        told = [Part(f"- {turn['text']}", "facts") for turn in revelations(self.state)]
        prompt = self._prefix(guest["name"]).then(self.prompts("_told") if told else "", *told)
        prompt = prompt.then(self._notes(guest, unsaid(self.state, guest)), *quoted(passages))
        return self._request("vote", prompt, words, schema, speaker=guest["name"], options=keys)

    def summarize(self, turns: int) -> Request:
        prompt = Prompt(self.shared.system, self.shared.user[: turns + 1])
        return self._request("summarize", prompt, SUMMARY_WORDS, length=self.language.length(SUMMARY_WORDS))

    def brief(self, tally: str = "") -> Request:
        points = list_of(
            record(point=TEXT, turns=list_of(INTEGER, 3, 1)), min(2 + len(self.state.speeches) // 8, 5)
        )
        schema = record(answer=TEXT, agree=points, differ=points, open=list_of(TEXT, points["maxItems"]))
        words = 120 + 130 * points["maxItems"]
        cites = bool(self.state.passages)
        return self._request(
            "brief", self.shared, words, schema, question=self._asked, tally=tally, cites=cites
        )

    def brief_piece(self, piece: str) -> Request:
        """From the guests' words alone: a small model would credit them with the director's."""
        summary, *_ = self.shared.user
        turns = self.state.transcript[self.state.minutes.get("folded", 0) :]
        said = [Part(f'{t["speaker"]} said: "{t["text"]}"', "history") for t in turns if t["kind"] == "guest"]
        prompt = self._opening.then(summary, *said)
        return self._request("_brief_piece", prompt, 35, piece=piece)

    @property
    def _asked(self) -> str:
        """The audience's latest question."""
        asked = (turn["text"] for turn in reversed(self.state.transcript) if turn["kind"] == "audience")
        text = next((text for text in asked if text != self.language.say("Please go on.")), "")
        return text if len(text) < 400 else "the topic"

    @cached_property
    def shared(self) -> Prompt:
        """How every call after casting starts. It holds nothing private."""
        return self._prefix()

    def _prefix(self, speaker: str | None = None) -> Prompt:
        kept = speaker or self.director
        cast = [
            Part(self._introduction(person), "essential" if person["name"] == kept else "cast")
            for person in (self.setup["director"], *self.setup["guests"])
        ]
        minutes = self.state.minutes
        summary = Part(minutes.get("summary", "") and f"Earlier: {minutes.get('summary')}", "facts")
        turns = [
            Part(self._line(turn), "history") for turn in self.state.transcript[minutes.get("folded", 0) :]
        ]
        return Prompt([*self._opening.system, Part("Cast:"), *cast], [summary, *turns])

    @cached_property
    def _opening(self) -> Prompt:
        setup = self.setup
        show = bool(setup["setting"]) and not WORKING.search(setup["setting"])
        rules = self.prompts(
            "rules", setting=setup["setting"], language=self.language, show=show, votes=bool(setup["options"])
        )
        topic = self.prompts("topic", topic=setup["topic"], options=setup["options"])
        facts = [Part(f"- {fact}", "facts") for fact in setup["background"]]
        return Prompt([Part(rules), Part(topic), *([Part("Everyone knows:"), *facts] if facts else [])])

    def _private(self, guest: Guest, only: Sequence[str] = ()) -> Prompt:
        return self._prefix(guest["name"]).then(self._notes(guest, only or guest["notes"]))

    def _notes(self, guest: Guest, notes: Sequence[str]) -> Part:
        """The only place where notes enter a prompt."""
        text = self.prompts("notes", speaker=guest["name"], notes=notes)
        return Part(f"\n{text}" if notes else "", "facts")

    def _introduction(self, person: Guest) -> str:
        leads = ", who leads" if person["name"] == self.director else ""
        return f"- {title(person)}{leads}: {person['description']}".rstrip(": ")

    def _line(self, turn: Turn) -> str:
        text = (
            "(asks about the topic)"
            if turn["text"] == self.setup["topic"]
            else turn["text"] or "(says nothing)"
        )
        return f"[{turn['turn']}] {turn['speaker']}: {text}"

    @property
    def _why(self) -> Schema:
        """Left free, a small model copies a speech into its reason."""
        return one_of(["holds another view", "knows about this point"]) if self.small else TEXT

    @property
    def _last_guest(self) -> str | None:
        last = self.state.transcript[-1:]
        return last[0]["speaker"] if last and last[0]["kind"] == "guest" else None

    @property
    def _longest_name(self) -> int:
        return max(map(len, self.state.names)) // 3

    def _spoken(self, template: str, prompt: Prompt, words: float, **values: Any) -> Request:
        temperature = self.setup["temperature"]
        # Warmer, a small model strays from its instruction, and a guest from the view to open with.
        if self.small and (template != "speak" or values["first"] or values["unshared"]):
            temperature = min(temperature, 0.2)
        return replace(self._request(template, prompt, words, None, temperature, **values), spoken=True)

    @property
    def _usual(self) -> dict[str, Any]:
        return super()._usual | {
            "director": self.director,
            "votes": bool(self.setup["options"]),
            "turn": len(self.state.speeches) - len(self.setup["guests"]),  # counted from the second round
            "length": self.language.length(self.words),
        }
