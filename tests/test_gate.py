"""The gate alone, with calls that fail on cue."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from convener.services.llm import Chat, Fatal, Fault, Gate, as_error, gate
from convener.services.settings import Settings
from convener.services.threads import Cancel, Cancelled, spawn


def limit(seconds=None):
    return Fault("transient", "429: Slow down", 429, seconds)


def outage():
    return Fault("transient", "503: Down", 503)


def failing(*faults):
    left = list(faults)

    def attempt():
        if left:
            raise left.pop(0)
        return "done"

    return attempt


@pytest.fixture
def account():
    notices = []
    return SimpleNamespace(cancel=Cancel(), notice=notices.append, notices=notices)


def together(shared, account, attempts):
    """Every first try is in flight before any of them ends."""
    everyone = threading.Barrier(len(attempts), timeout=30)

    def call(attempt):
        first = iter([everyone.wait])
        return shared.run(lambda: (next(first, int)(), attempt())[1], account)

    return [spawn(lambda attempt=attempt: call(attempt)) for attempt in attempts]


def test_without_a_rate_limit_nothing_is_narrowed(account):
    shared = Gate()
    shared.run(failing(outage()), account)
    with pytest.raises(Fault):
        shared.run(failing(Fault("rejected", "400: No", 400)), account)
    assert [call.result() for call in together(shared, account, [failing()] * 64)] == ["done"] * 64


@pytest.mark.parametrize("fault", [limit, outage])
def test_many_calls_that_meet_one_fault_give_one_notice(account, fault):
    calls = together(Gate(), account, [failing(fault()) for _ in range(64)])
    assert [call.result() for call in calls] == ["done"] * 64 and len(account.notices) == 1


def test_a_refusal_halves_the_calls_in_flight_and_successes_widen_them_again(account):
    shared, flying, seen = Gate(), [], []

    def attempt():
        flying.append(1)
        seen.append(len(flying))
        time.sleep(0.02)
        flying.pop()

    for call in together(shared, account, [failing(limit()), *[lambda: time.sleep(0.2)] * 3]):
        call.result()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: shared.run(attempt, account), range(60)))
    assert max(seen[:3]) == 2 and max(seen) > 4


def test_a_rate_limit_outlasts_the_tries_of_an_outage_and_uses_none_of_them(account):
    faults = [outage()] * 5 + [limit() for _ in range(12)]
    assert Gate().run(failing(*faults), account) == "done"
    with pytest.raises(Fault, match="Down"):
        Gate().run(failing(*[outage()] * 6), account)


@pytest.mark.parametrize(("hint", "back_off"), [(0.2, 0.0), (0.0, 0.2)])
def test_every_caller_waits_for_the_longer_of_the_hint_and_the_back_off(account, monkeypatch, hint, back_off):
    monkeypatch.setattr(gate, "BACK_OFF", lambda failures: back_off)
    shared, closed, began = Gate(), threading.Event(), time.monotonic()
    account.notice = lambda text: closed.set()
    refused = spawn(lambda: shared.run(failing(limit(hint)), account))
    assert closed.wait(30) and shared.run(time.monotonic, account) - began >= 0.2
    assert refused.result() == "done"


def test_the_waits_for_a_limit_come_to_five_minutes():
    assert sum(map(gate._doubling, range(1, gate.MOST_WAITS + 1))) >= 300


def test_a_limit_that_never_lifts_is_fatal_for_all_at_once_and_a_resume_starts_afresh(account):
    shared, tries = Gate(), []

    def attempt():
        tries.append(1)
        raise limit(0.01)

    for call in together(shared, account, [attempt] * 32):
        assert isinstance(as_error(call.exception()), Fatal)
    assert len(tries) < 32 * gate.MOST_WAITS
    assert [call.result() for call in together(shared, account, [failing()] * 32)] == ["done"] * 32


@pytest.mark.parametrize("fault", [limit(200), Fault("transient", "503: Down", 503, 200)])
def test_a_wait_ends_on_cancel(account, fault):
    waiting = threading.Event()
    account.notice = lambda text: waiting.set()
    call = spawn(lambda: Gate().run(failing(fault), account))
    assert waiting.wait(30)
    account.cancel.set()
    assert isinstance(call.exception(30), Cancelled)


def test_what_was_learned_of_a_limit_is_forgotten_after_a_rest(account, monkeypatch):
    shared = Gate()
    shared.run(failing(limit()), account)
    monkeypatch.setattr(gate, "IDLE_SECONDS", -1)
    assert [call.result() for call in together(shared, account, [failing()] * 8)] == ["done"] * 8


def test_one_model_at_one_address_has_one_gate():
    def chat(port, name):
        return Chat(Settings.read({"OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1", "CONVENER_MODEL": name}))

    one = chat(1, "a")
    same = [chat(1, "a"), Chat("openai:a", one.settings), Chat(one.open(id).bind(stop=["x"]))]
    assert all(other.gate is one.gate for other in same)
    assert one.gate not in (chat(2, "a").gate, chat(1, "b").gate)
