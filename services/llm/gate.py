"""All calls to one model pass its gate."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from ..budget import Account
from .faults import Fault

T = TypeVar("T")

ATTEMPTS = 6
BACK_OFF = wait_exponential(multiplier=0.5, max=30) + wait_random(0, 0.25)
LONGEST_WAIT = 300  # seconds; asked to wait longer, a run stops for a later resume


class Gate:
    def run(self, call: Callable[[], T], account: Account, attempts: int = ATTEMPTS) -> T:
        """Retry transient faults with back-off. Any fault that is left is raised."""

        def fault_of(state: RetryCallState) -> Fault:
            fault = state.outcome.exception() if state.outcome else None
            assert isinstance(fault, Fault)
            return fault

        def announce(state: RetryCallState) -> None:
            account.notice(
                f"The model server failed ({fault_of(state)}). Trying again in {state.upcoming_sleep:.1f} s "
                f"({state.attempt_number} of {attempts - 1})."
            )

        def pause(state: RetryCallState) -> float:
            asked = fault_of(state).retry_after
            return BACK_OFF(state) if asked is None else asked

        return Retrying(
            retry=retry_if_exception(
                lambda e: (
                    isinstance(e, Fault) and e.kind == "transient" and (e.retry_after or 0) <= LONGEST_WAIT
                )
            ),
            stop=stop_after_attempt(attempts),
            wait=pause,
            sleep=account.cancel.sleep,
            before_sleep=announce,
            reraise=True,
        )(call)
