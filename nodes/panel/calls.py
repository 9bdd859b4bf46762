"""Every call that a panel makes on a capable model."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from ...services.bundle import GUEST
from ...services.llm import Call, ModelRetry, Part, Prompt, between, choice, one_of, record
from ...services.retrieval import Excerpt
from ...services.text import clip, one_line, sentences, terms
from ...state.fields import folded
from ...state.inputs import PROPOSED_GUESTS
from ...state.panel import Guest, PanelState
from ...state.records import Persona, Turn, position
from ..common.calls import CONTINUATIONS, Calls
from ..common.citations import Entry, Record
from ..common.evidence import parts_of
from ..common.step import Step
from .forms import Agenda, Bid, Candidates, Choice, Review, Vote
from .notes import holding_back, may_close_early
from .speech import own_question, own_speech, without_label

CREATIVE = 1.0
DIRECTOR_WORDS = 60
SUMMARY_WORDS = 400
MOST_POINTS = 5
ASKS = re.compile(r"[?？؟]|[かの]。")


def title(person: Persona) -> str:
    return f"{person['name']} ({position(person)})" if position(person) else person["name"]


class PanelCalls(Calls[PanelState]):
    word_limit = 150  # where the user gives none, outside a show
    research = 2
    settles_points = True
    votes_with_opening = True

    def __init__(self, state: PanelState, step: Step, role: str) -> None:
        super().__init__(state, step, role)
        self.setup = state.setup

    # Casting

    def sharpen(self) -> Call | None:
        def check(text: str) -> str:
            if ASKS.search(self.setup.topic) and not ASKS.search(text):
                raise ModelRetry("it held no question")
            return text

        if ASKS.search(self.setup.topic) and not self._is_wanted("sharpen"):
            return None
        prompt = self._outset.then(self.say("sharpen"))
        return Call("sharpen", self.role, prompt, self.room_for(60), check=check, reused=False)

    def propose(self) -> Call[Candidates]:
        def check(found: Candidates) -> Candidates:
            taken = {"", *map(folded, [self.state.director_name, *self.state.names])}
            new = {folded(guest.job): guest for guest in found.guests if folded(guest.job) not in taken}
            if len(new) < 2:
                raise ModelRetry("it did not list different guests")
            return Candidates(guests=[*new.values()])

        prompt = Prompt([*self._outset.system, *self.evidence.listing()]).then(self.say("propose"))
        schema = Candidates.asked_as(guests=between(PROPOSED_GUESTS, PROPOSED_GUESTS))
        return Call(
            "propose",
            self.role,
            prompt,
            self.room_for(120),
            Candidates,
            check,
            schema,
            CREATIVE,
            reused=False,
        )

    def persona(self, person: Guest) -> Call | None:
        """Outside a show, a guest's name and role tell a capable model all that it could write from them."""
        if not self._is_wanted("persona"):
            return None
        name, cast = person["name"], [*self.state.names, self.state.director_name]
        instruction = self.say(
            "persona", who=title(person), leads=name == self.state.director_name, seat=cast.index(name),
            guests=[clip(title(guest), 100) for guest in self.setup.guests],
        )  # fmt: skip
        prompt = self._outset.then(instruction)
        return Call("persona", self.role, prompt, self.room_for(40), temperature=CREATIVE, reused=False)

    # The director

    def frame(self) -> Call[Agenda] | None:
        most = min(MOST_POINTS, self.setup.max_turns)

        def check(agenda: Agenda) -> Agenda:
            if not (points := [point for point in dict.fromkeys(agenda.points) if terms(point)]):
                raise ModelRetry("it listed no point")
            return agenda.model_copy(update={"points": points})

        may_agree = self.setup.purpose != "show" and may_close_early(self.state) and _is_unanimous(self.state)
        prompt = self.shared.then(self.say("frame", most=most, may_agree=may_agree))
        challenge = {"speaker": one_of(self.state.names)} if may_agree else {"agreed": None, "speaker": None}
        schema = Agenda.asked_as(points=between(1, most), **challenge)
        return Call(
            "frame", self.role, prompt, self.room_for(35 * most + 60), Agenda, check, schema, reused=False
        )

    def respond(self, named: str | None = None) -> Call[Review] | Call | None:
        first = len(self.state.transcript) == 1
        return self._directing(
            "respond", self.say("respond", last=self._last_guest, first=first, named=named)
        )

    def close(self) -> Call[Review] | Call | None:
        words = min(DIRECTOR_WORDS, max(20, self.setup.word_limit))
        return self._directing("close", self.say("close", length=self.language.length(words)))

    def direct(self, eligible: Sequence[str]) -> Call[Review] | None:
        """The director's whole turn."""

        def check(review: Review) -> Review:
            if not terms(review.question) and not ASKS.search(review.comment):
                raise ModelRetry("it held no question")
            is_one_text = not terms(review.question)
            return (
                review.model_copy(update={"comment": "", "question": review.comment})
                if is_one_text
                else review
            )

        prompt = self.shared.then(
            self.say("direct", eligible=eligible, unshared=bool(holding_back(self.state)))
        )
        picks = {"speaker": one_of(self.state.names)} if eligible else {"speaker": None, "why": None}
        schema = Review.asked_as(**self._review_fields, **picks)
        tokens = self.room_for(3 * DIRECTOR_WORDS)
        return Call("direct", self.role, prompt, tokens, Review, check, schema, self.setup.temperature)

    def choose_speaker(self, eligible: Sequence[str]) -> Call[Choice] | None:
        def check(chosen: Choice) -> Choice:
            return Choice(speaker=choice(chosen.speaker, self.state.names), why=chosen.why)

        prompt = self.shared.then(self.say("choose_speaker", eligible=eligible, point=self._point))
        # The whole cast, though only some are eligible: a schema that changed would defeat the cache.
        schema = Choice.asked_as(speaker=one_of(self.state.names))
        return Call("choose_speaker", self.role, prompt, self.room_for(25), Choice, check, schema)

    def prompt_speaker(self, speaker: str) -> Call | None:
        instruction = self.say(
            "prompt_speaker", speaker=speaker,
            unshared=speaker in holding_back(self.state), comment=self.state.handover.get("comment"), point=self._point,
        )  # fmt: skip
        prompt = self.shared.then(instruction)
        return self._spoken(
            "prompt_speaker", prompt, DIRECTOR_WORDS, lambda text: own_question(text, self.state, speaker)
        )

    def stock_question(self, speaker: str) -> str:
        """For a turn in which the director's model writes none."""
        if speaker in holding_back(self.state):
            return self.language.say("What do you know that the others have not heard?")
        if self._point:
            return self.state.points[self._point - 1]["text"]
        return self.language.say("What is your view?")

    def summarize(self, parts: int) -> Call:
        prompt = Prompt(self.shared.system, self.shared.record[:parts])
        instruction = self.say("summarize", length=self.language.length(SUMMARY_WORDS))
        return Call(
            "summarize", self.role, prompt.then(instruction), self.room_for(SUMMARY_WORDS), reused=False
        )

    # A guest

    def open(self, passages: Sequence[Excerpt] = ()) -> Call:
        notes, words = self.guest["notes"], self.setup.word_limit
        instruction = self.say("open", speaker=self.guest["name"], unshared=bool(notes))
        vote = self.say("_opening_vote") if self.setup.options else ""
        prompt = self.shared.then(self.notes(notes), *parts_of(passages), f"{instruction} {vote}".strip())
        return self._spoken("open", prompt, words + min(len(" ".join(notes)) // 4, 2_000), self._own)

    def speak(self, passages: Sequence[Excerpt] = ()) -> Call:
        instruction = self._speak(unshared=self.guest["name"] in holding_back(self.state))
        prompt = self.shared.then(self.notes(self.guest["notes"]), *parts_of(passages), instruction)
        return self._spoken("speak", prompt, self.setup.word_limit, self._own)

    def bid(self) -> Call[Bid]:
        prompt = self._starting_with(self.evidence.listing()).then(
            self.notes(self.guest["notes"]), self.say("bid", speaker=self.guest["name"])
        )
        return Call("bid", self.role, prompt, 60, Bid)

    def vote(self, passages: Sequence[Excerpt] = ()) -> Call[Vote]:
        prompt = self.shared.then(self.notes(self.guest["notes"]), *parts_of(passages))
        return self.sharing(self._vote(prompt, self.setup.options))

    def notes(self, notes: Sequence[str]) -> Part:
        """The only place where private notes enter a prompt."""
        return Part(
            f"\n{self.say('notes', speaker=self.guest['name'], notes=notes)}" if notes else "", "facts"
        )

    @property
    def guest(self) -> Guest:
        return self.state.guest(self.role.removeprefix(GUEST))

    # The writer

    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        length = self.answer_words and self.language.length(self.answer_words)
        question = (
            self.state.goal if len(self.state.goal) < 2_000 else "the audience's last question, in full"
        )
        instruction = self.say("brief", question=question, tally=self.state.tally("after"), length=length)
        prompt = self.shared.then(*parts_of(passages), instruction)
        return Call("brief", self.role, prompt, self.answer_room, continues=CONTINUATIONS, reused=False)

    def stand_in(self) -> str:
        state = self.state
        last = {o["guest"]: (f"opening {n}", o["text"]) for n, o in enumerate(state.openings, 1) if o["text"]}
        last |= {
            turn["speaker"]: (f"turn {turn['turn']}", turn["text"]) for turn in state.speeches if turn["text"]
        }
        quoted = [f"**{name}** [{label}]: {text}" for name, (label, text) in last.items()]
        return (
            "\n\n".join([self.language.say("The panel reached no written answer."), *quoted]) if last else ""
        )

    def outcome(self) -> dict[str, list[str]]:
        state = self.state
        if not (vote := state.outcome):
            return {}
        changes = [
            f"{name} changed from {before} to {ballot['option']}"
            # The reason of a guest with private notes may quote them.
            + ("." if state.guest(name)["notes"] else f": {one_line(ballot['reason']) or 'no reason given.'}")
            for name, ballot in vote["after"].items()
            if ballot["option"]
            and (before := vote["before"].get(name, ballot)["option"]) not in (None, ballot["option"])
        ]
        winner = f"**{vote['winner']}** wins." if vote["winner"] else "No option wins."
        counts = f"{winner} Before: {state.tally('before')}. After: {state.tally('after')}."
        return {"The vote": [counts, *(changes or ["Nobody changed their vote."])]}

    @property
    def states_facts(self) -> bool:
        return self.setup.purpose != "show"

    @cached_property
    def record(self) -> Record:
        state = self.state
        kinds: dict[str, Sequence[Any]] = {
            "opening": state.openings,
            "finding": state.findings,
            "turn": state.transcript,
        }
        return {
            f"{kind} {number}": Entry(entry["text"], entry.get("sources", ()), entry.get("tool_calls", ()))
            for kind, entries in kinds.items()
            for number, entry in enumerate(entries, 1)
        }

    @property
    def given(self) -> list[str]:
        """With the vote, which the writer is told."""
        state, setup = self.state, self.setup
        vote = [f"The panel's final vote: {state.tally('after')}."] if state.minutes.get("after") else []
        return [setup.topic, state.goal, *setup.background, *setup.options, *setup.conversation, *vote]

    # What the prompts are made of

    @cached_property
    def shared(self) -> Prompt:
        """How every call after casting starts. It holds nothing private, and the director needs only the record."""
        is_director = self.role == "director"
        return self._starting_with(
            self.evidence.listing() if is_director else self.evidence.prefix(self.role)
        )

    def _starting_with(self, documents: Sequence[Part]) -> Prompt:
        setup, own = self.setup, self.role.removeprefix(GUEST)
        rules = self.say(
            "rules", setting=setup.setting, show=setup.purpose == "show", under_review=setup.under_review
        )
        review = self.say("_review", research=setup.research) if setup.purpose != "show" else ""
        cast = [
            Part(self._introduction(person), "essential" if person["name"] == own else "cast")
            for person in (setup.director, *setup.guests)
        ]
        system = [
            Part(f"{rules}\n"),
            Part(review and f"{review}\n", "cast"),
            *self._outset.system,
            *documents,
        ]
        return Prompt([*system, Part("\nCast:"), *cast], self._record())

    @cached_property
    def _outset(self) -> Prompt:
        setup = self.setup
        facts = [Part(f"- {fact}", "facts") for fact in setup.background]
        topic = self.say("topic", topic=setup.topic, options=setup.options)
        return Prompt([*self.circumstances, Part(topic), Part("Everyone knows:" * bool(facts)), *facts])

    def _record(self) -> list[Part]:
        state, folded = self.state, self.state.minutes.get("folded", 0)
        after: dict[int, list[Part]] = {}
        if not folded:
            opened = enumerate(state.openings, 1)
            after[1] = [
                Part(f"[opening {n}] {o['guest']}: {o['text']}", "history") for n, o in opened if o["text"]
            ]
        for aside in state.asides:
            after.setdefault(max(aside["after"], folded), []).append(Part(aside["text"], "facts"))
        parts = (
            [Part(f"Earlier: {state.minutes.get('summary')}", "facts"), *after.get(folded, [])]
            if folded
            else []
        )
        for turn in state.transcript[folded:]:
            parts += [Part(self._line(turn), "history", turn["turn"]), *after.get(turn["turn"], [])]
        return parts

    def _line(self, turn: Turn) -> str:
        text = (
            "(asks the topic, as it stands above)"
            if turn["text"] == self.setup.topic
            else turn["text"] or "(says nothing)"
        )
        return f"[turn {turn['turn']}] {turn['speaker']}: {text}"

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

    def _is_wanted(self, template: str) -> bool:
        return self.setup.purpose == "show" or template in self.step.services.prompts.replaced

    def _speak(self, *, unshared: bool) -> str:
        guest, asked = self.guest, self.state.transcript[-1]["text"] if self.state.transcript else ""
        return self.say(
            "speak", speaker=guest["name"], persona=clip(guest["description"], 300), unshared=unshared,
            question=clip("".join(sentences(asked)[-1:]), 300),
        )  # fmt: skip

    def _vote(self, prompt: Prompt, options: Sequence[str]) -> Call[Vote]:
        def check(vote: Vote) -> Vote:
            return Vote(reason=vote.reason, option=choice(vote.option, options))

        keys = [re.sub(r'["\\\s]+', " ", clip(option, 80)) for option in options]
        schema = Vote.asked_as(
            against=record(**{key: {"type": "string"} for key in keys}), option=one_of(options)
        )
        prompt = prompt.then(self.say("vote", speaker=self.guest["name"], options=keys))
        tokens = self.room_for(45 * len(options) + 60) + max(map(len, options))
        return Call("vote", self.role, prompt, tokens, Vote, check, schema, reused=not self.state.stop_reason)

    def _directing(self, name: str, instruction: str) -> Call[Review] | Call:
        """A review where there are points to keep, and else the words alone."""
        prompt, director = self.shared.then(instruction), self.state.director_name
        if not self.state.points:
            return self._spoken(
                name, prompt, DIRECTOR_WORDS, lambda text: own_speech(text, director, self._silent)
            )
        schema = Review.asked_as(**self._review_fields, speaker=None, why=None, question=None)
        return Call(
            name, self.role, prompt, self.room_for(2 * DIRECTOR_WORDS), Review,
            lambda review: review.model_copy(update={"comment": without_label(review.comment, director)}),
            schema, min(self.setup.temperature, 0.4), reused=name != "close",
        )  # fmt: skip

    def _spoken(self, name: str, prompt: Prompt, words: int, check: Callable[[str], str]) -> Call:
        return Call(
            name, self.role, prompt, self.room_for(words), check=check, temperature=self.setup.temperature
        )

    def _own(self, text: str) -> str:
        name = self.guest["name"]
        return own_speech(
            text, name, [other for other in (*self._silent, self.state.director_name) if other != name]
        )

    @property
    def _silent(self) -> list[str]:
        """Those for whom a speaker must not write lines."""
        return [*self.state.names, *(turn["speaker"] for turn in self.state.transcript[:1])]

    @property
    def _review_fields(self) -> dict[str, Any]:
        unused = ["research"] * (not self.setup.research)
        return dict.fromkeys(unused if self.state.points else ["points", "new_point", "press", "research"])

    @property
    def _point(self) -> int | None:
        return self.state.handover.get("point")

    @property
    def _last_guest(self) -> str | None:
        last = self.state.transcript[-1:]
        return last[0]["speaker"] if last and last[0]["kind"] == "guest" else None


def _is_unanimous(state: PanelState) -> bool:
    """Also where there is no vote."""
    chosen = {ballot["option"] for ballot in state.minutes.get("before", {}).values()}
    return len(chosen) <= 1 and None not in chosen
