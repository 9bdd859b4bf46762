"""The input that takes a saved run on from where it stands."""

from dataclasses import dataclass
from typing import Any

from langgraph.types import Command

from ..graphs._kinds import GraphKind
from ..state.errors import InputError
from ..state.table import failed_documents
from .request import INPUTS, SUBJECTS
from .saved import Saved


@dataclass
class Resumption:
    kind: GraphKind
    say: str | None
    caps: dict[str, Any]
    added: dict[str, Any]  # documents, files that were left out, and an extraction's changes
    is_repriced: bool  # the run is on another model now, so its ceiling is worked out anew

    def next_input(self, saved: Saved) -> Any:
        """None where the graph just goes on. What is refused here leaves no trace on the thread."""
        run, say = saved.run, self.say
        if saved.ended and say is not None and not say.strip():
            raise InputError("--say is empty. Give the follow-up in words.")
        if not (saved.ended or saved.waiting or say is None):
            raise InputError(
                f"Run {run.id} is not waiting for anyone. First finish it: convener resume {run.id}"
            )
        if not saved.state.setup:
            return self._before_the_first_step(saved)
        if run.kind == "extract":
            return self._to_an_extraction(saved)
        return self._after_the_end(saved) if saved.ended else self._midway(saved)

    def _before_the_first_step(self, saved: Saved) -> Any:
        """That step has yet to take the input in, so the input itself is changed."""
        run, given = saved.run, saved.run.input
        changes = self.caps | {
            name: [*given.get(name, []), *added] if name in ("documents", "left_out") else added
            for name, added in self.added.items()
        }
        if changes:
            INPUTS[run.kind].parse(given | changes)
            run.save_input(given | changes)
        if not saved.started:
            return given | changes
        return Command(update=changes) if changes else None

    def _midway(self, saved: Saved) -> Command[Any] | None:
        update: dict[str, Any] = {}
        if self.caps or self.is_repriced:
            update["setup"] = self.kind.continued(saved.state, saved.meter, self.caps)
        if documents := self.added.get("documents"):
            update["library"] = self.kind.new_documents(saved.state, documents)
            update["omitted"] = self.added.get("left_out", [])
        return Command(update=update or None, resume=self.say) if update or self.say is not None else None

    def _after_the_end(self, saved: Saved) -> dict[str, Any] | None:
        run, say, caps, documents = saved.run, self.say, self.caps, self.added.get("documents")
        has_more = bool(documents and self.kind.new_documents(saved.state, documents))
        if say or caps or has_more:
            INPUTS[run.kind].parse({SUBJECTS[run.kind]: say})
            self.kind.continued(saved.state, saved.meter, caps, say or (run.subject if has_more else ""))
        elif documents:
            raise InputError("The run has these documents already. To ask about them, add --say TEXT.")
        return caps | self._follow_up | {name: value for name, value in self.added.items() if value} or None

    def _to_an_extraction(self, saved: Saved) -> Any:
        changes = self.added
        if not (self.say or self.caps or changes):
            if saved.ended and any(map(failed_documents, saved.state.extracted)):
                changes = {"retry": True}
            elif saved.ended or not self.is_repriced:
                return None
        INPUTS["extract"].parse({"question": self.say})
        update = self.kind.revised(saved.state, saved.meter, changes, self.caps, self.say or "")
        if saved.state.stop_reason:
            return self.caps | changes | self._follow_up or {"retry": True}
        return Command(update=update)  # new input would set aside the replies that the batch has had

    @property
    def _follow_up(self) -> dict[str, Any]:
        return {"messages": [{"role": "user", "content": self.say}]} if self.say else {}
