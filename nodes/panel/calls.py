"""The calls of a panel's director and guests, on a capable model."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ...services.bundle import GUEST
from ...services.llm import Call, ModelRetry, Part, Prompt, between, choice, one_of, record
from ...services.retrieval import Excerpt
from ...services.text import clip, sentences, terms
from ...state.fields import folded
from ...state.inputs import PROPOSED_GUESTS
from ...state.panel import Guest, PanelState
from ..common.evidence import parts_of
from .brief import BriefCalls
from .context import title
from .forms import Agenda, Bid, Candidates, Choice, Review, VoteReply
from .notes import holding_back, may_close_early
from .speech import own_question, own_speech, without_label

CREATIVE = 1.0
DIRECTOR_WORDS = 60
SUMMARY_WORDS = 400
MOST_POINTS = 5
TEXT = {"type": "string"}
ASKS = re.compile(r"[?？؟]|[かの]。")


class PanelCalls(BriefCalls):
    word_limit = 150  # where the user gives none, outside a show
    research = 2
    settles_points = True
    votes_with_opening = True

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
        tokens = self.room_for(120)
        return Call("propose", self.role, prompt, tokens, Candidates, check, schema, CREATIVE, reused=False)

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
        tokens = self.room_for(35 * most + 60)
        return Call("frame", self.role, prompt, tokens, Agenda, check, schema, reused=False)

    def respond(self, named: str | None = None) -> Call[Review] | Call | None:
        first = len(self.state.transcript) == 1
        instruction = self.say("respond", last=self._last_guest, first=first, named=named)
        return self._directing("respond", instruction)

    def close(self) -> Call[Review] | Call | None:
        words = min(DIRECTOR_WORDS, max(20, self.setup.word_limit))
        return self._directing("close", self.say("close", length=self.language.length(words)))

    def direct(self, eligible: Sequence[str]) -> Call[Review] | None:
        """The director's whole turn."""

        def check(review: Review) -> Review:
            if terms(review.question):
                return review
            if not ASKS.search(review.comment):
                raise ModelRetry("it held no question")
            return review.model_copy(update={"comment": "", "question": review.comment})

        unshared = bool(holding_back(self.state))
        prompt = self.shared.then(self.say("direct", eligible=eligible, unshared=unshared))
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
            "prompt_speaker", speaker=speaker, unshared=speaker in holding_back(self.state),
            comment=self.state.handover.get("comment"), point=self._point,
        )  # fmt: skip
        check = partial(own_question, state=self.state, speaker=speaker)
        return self._spoken("prompt_speaker", self.shared.then(instruction), DIRECTOR_WORDS, check)

    def stock_question(self, speaker: str) -> str:
        """For a turn in which the director's model writes none."""
        if speaker in holding_back(self.state):
            return self.language.say("What do you know that the others have not heard?")
        if self._point:
            return self.state.points[self._point - 1]["text"]
        return self.language.say("What is your view?")

    def summarize(self, parts: int) -> Call:
        instruction = self.say("summarize", length=self.language.length(SUMMARY_WORDS))
        prompt = Prompt(self.shared.system, self.shared.record[:parts]).then(instruction)
        return Call("summarize", self.role, prompt, self.room_for(SUMMARY_WORDS), reused=False)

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

    def vote(self, passages: Sequence[Excerpt] = ()) -> Call[VoteReply]:
        prompt = self.shared.then(self.notes(self.guest["notes"]), *parts_of(passages))
        return self.sharing(self._vote(prompt, self.setup.options))

    def notes(self, notes: Sequence[str]) -> Part:
        """The only place where private notes enter a prompt."""
        text = f"\n{self.say('notes', speaker=self.guest['name'], notes=notes)}" if notes else ""
        return Part(text, "facts")

    @property
    def guest(self) -> Guest:
        return self.state.guest(self.role.removeprefix(GUEST))

    # What those calls share

    def _is_wanted(self, template: str) -> bool:
        return self.setup.purpose == "show" or template in self.step.services.prompts.replaced

    def _speak(self, *, unshared: bool) -> str:
        guest, asked = self.guest, self.state.transcript[-1]["text"] if self.state.transcript else ""
        return self.say(
            "speak", speaker=guest["name"], persona=clip(guest["description"], 300), unshared=unshared,
            question=clip("".join(sentences(asked)[-1:]), 300),
        )  # fmt: skip

    def _vote(self, prompt: Prompt, options: Sequence[str]) -> Call[VoteReply]:
        keys, check = [as_key(clip(option, 80)) for option in options], among(options)
        schema = VoteReply.asked_as(against=record(**dict.fromkeys(keys, TEXT)), option=one_of(options))
        prompt = prompt.then(self.say("vote", speaker=self.guest["name"], options=keys))
        tokens = self.room_for(45 * len(options) + 60) + max(map(len, options))
        return Call(
            "vote", self.role, prompt, tokens, VoteReply, check, schema, reused=not self.state.stop_reason
        )

    def _directing(self, name: str, instruction: str) -> Call[Review] | Call:
        """A review where there are points to keep, and else the words alone."""
        prompt, director, silent = self.shared.then(instruction), self.state.director_name, self._silent
        if not self.state.points:
            return self._spoken(name, prompt, DIRECTOR_WORDS, lambda text: own_speech(text, director, silent))
        schema = Review.asked_as(**self._review_fields, speaker=None, why=None, question=None)
        return Call(
            name, self.role, prompt, self.room_for(2 * DIRECTOR_WORDS), Review,
            lambda review: review.model_copy(update={"comment": without_label(review.comment, director)}),
            schema, min(self.setup.temperature, 0.4), reused=name != "close",
        )  # fmt: skip

    def _spoken(self, name: str, prompt: Prompt, words: int, check: Callable[[str], str]) -> Call:
        temperature = self.setup.temperature
        return Call(name, self.role, prompt, self.room_for(words), check=check, temperature=temperature)

    def _own(self, text: str) -> str:
        return own_speech(text, self.guest["name"], self._other_than(self.guest["name"]))

    def _other_than(self, *names: str | None) -> list[str]:
        return [name for name in (*self._silent, self.state.director_name) if name not in names]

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


def among(options: Sequence[str]) -> Callable[[VoteReply], VoteReply]:
    """The check that a vote is for one of these."""
    return lambda vote: VoteReply(reason=vote.reason, option=choice(vote.option, options))


def as_key(text: str) -> str:
    """A schema's key, or a choice in a grammar, can hold no quotation mark."""
    return re.sub(r'["\\\s]+', " ", text)


def _is_unanimous(state: PanelState) -> bool:
    """Also where there is no vote."""
    chosen = {ballot["option"] for ballot in state.minutes.get("before", {}).values()}
    return len(chosen) <= 1 and None not in chosen
