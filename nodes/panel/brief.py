"""What the answer's steps need of a panel: the writer's call, what may be cited, and how the vote went."""

from collections.abc import Sequence
from functools import cached_property

from ...services.llm import Call
from ...services.retrieval import Excerpt
from ...services.text import one_line
from ..common.calls import CONTINUATIONS
from ..common.citations import Entry, Record
from ..common.evidence import parts_of
from .context import PanelContext


class BriefCalls(PanelContext):
    def write(self, passages: Sequence[Excerpt] = ()) -> Call:
        length = self.answer_words and self.language.length(self.answer_words)
        goal = self.state.goal
        question = goal if len(goal) < 2_000 else "the audience's last question, in full"
        tally, views = self.state.tally("after"), self.state.names * self.setup.guests_given
        instruction = self.say("brief", question=question, tally=tally, length=length, views=views)
        prompt = self.shared.then(*parts_of(passages), instruction)
        return Call("brief", self.role, prompt, self.answer_room, continues=CONTINUATIONS, reused=False)

    def stand_in(self) -> str:
        state = self.state
        last = {o["guest"]: (f"opening {n}", o["text"]) for n, o in enumerate(state.openings, 1) if o["text"]}
        last |= {t["speaker"]: (f"turn {t['turn']}", t["text"]) for t in state.speeches if t["text"]}
        if not last:
            return ""
        quoted = [f"**{name}** [{label}]: {text}" for name, (label, text) in last.items()]
        return "\n\n".join([self.language.say("The panel reached no written answer."), *quoted])

    def outcome(self) -> dict[str, list[str]]:
        state = self.state
        if not (vote := state.outcome):
            return {}
        changes = []
        for name, ballot in vote["after"].items():
            before, after = vote["before"].get(name, ballot)["option"], ballot["option"]
            if before and after and before != after:
                reason = f": {one_line(ballot['reason']) or 'no reason given.'}"
                is_private = state.guest(name)["notes"]  # the reason may quote them
                changes.append(f"{name} changed from {before} to {after}{'.' if is_private else reason}")
        winner = f"**{vote['winner']}** wins." if vote["winner"] else "No option wins."
        counts = f"{winner} Before: {state.tally('before')}. After: {state.tally('after')}."
        return {"The vote": [counts, *(changes or ["Nobody changed their vote."])]}

    @property
    def states_facts(self) -> bool:
        return self.setup.purpose != "show"

    @cached_property
    def record(self) -> Record:
        state = self.state
        kinds = {"opening": state.openings, "finding": state.findings, "turn": state.transcript}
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
