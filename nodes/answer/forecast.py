"""What the graphs' forecasts share: the rounds of tool calls, and the answer with its check."""

import math
from dataclasses import replace
from typing import Any

from ...services.estimate import Planned
from ...services.llm import Call, Prompt
from ..common.calls import Calls
from .calls import count_parts, outline
from .claims.checker import CLAIMS_A_CALL

QUOTED = 8_000  # bytes of cited passages that the writer gets, where the documents do not fit
WORDS_A_CLAIM = 35
CLAIM_BYTES = (400, 80)  # that the checker reads for a claim, and writes
MENDED = 0.4  # of the answers
TOOL_OUTPUT = 8_000  # bytes, usually
SEARCH_BYTES = 20_000  # that one search embeds


def with_tools(planned: Planned, calls: Calls[Any], rounds: int) -> list[Planned]:
    """With the rounds that it usually takes where there is something to look up, and fewer for sums."""
    tools = calls.tools
    if len(tools) == 1 and tools[0].optional:
        return [replace(planned, grown=planned.grown + 400, times=planned.times * 1.4)]
    grown = planned.grown + 500 * len(tools)
    output = TOOL_OUTPUT if any(tool.name not in ("calculate", "query_tables") for tool in tools) else 800
    asking = [replace(planned, writes=100, grown=grown + output * done) for done in range(rounds)]
    return [*asking, replace(planned, grown=grown + output * rounds)] if tools else [planned]


def ending(writer: Calls[Any], checker: Calls[Any], usual_words: int, grown: float) -> list[Planned]:
    """The answer, and its check. A mended answer is checked again."""
    words, whole, parts = writer.answer_words or usual_words, writer.write(), count_parts(writer)
    size, grown = writer.language.bytes(words), grown + QUOTED * (not writer.evidence.fits(writer.role))
    calls = with_tools(Planned(whole, size, grown), writer, 1)
    if parts > 1:
        calls = [
            Planned(whole, size / parts, grown + 200 * parts, parts, parts),
            Planned(outline(writer, whole), 200 * parts, grown),
        ]
    if writer.state.setup.check and writer.evidence.exists and checker.judges_claims:
        claims = words / WORDS_A_CLAIM
        batches = math.ceil(claims / CLAIMS_A_CALL)
        sent, received = (each * claims / batches for each in CLAIM_BYTES)
        verify = Planned(
            Call("verify", checker.role, Prompt([]), int(received)), received, 2_000 + sent, batches
        )
        calls += [verify, Planned(whole, size, grown + size, MENDED), replace(verify, times=batches * MENDED)]
    return calls
