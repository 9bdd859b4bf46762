"""300 calls of 3,000 tokens from 64 workers, against a limit of 200,000 tokens a minute on loopback.

The calls go through `Chat`, its gate and OpenAI's client. The stand-in counts refused requests too, and
takes 2 to 8 s over a reply. Time runs `--speed` times as fast: the stand-in's minute, its replies, its
Retry-After and the gate's back-off all shrink by that, and the times shown are scaled back. The CPU's work
does not shrink, so a high speed on a busy machine sends more calls before the first refusal is back.
The four cases run at once, each in a process of its own.

    python benchmarks/rate_limit.py
"""

import argparse
import math
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import Pool
from pathlib import Path

from convener.services.llm import Chat, Fault, Part, Prompt, Request, diagnose, gate
from convener.services.llm.received import Received
from convener.services.settings import Settings
from convener.services.threads import Cancel

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import count
from scripted_server import Refuse, Server

CALLS, WORKERS, LIMIT = 300, 64, 200_000
REQUEST = Request("ask", Prompt([Part("Rents rose. " * 980)]).then("Ready?"), 50)


class Bucket:
    """Refills all the time. Refused requests drain it too, as far as a minute's debt."""

    name = "refilling bucket"

    def __init__(self):
        self.level, self.seen = LIMIT, 0.0

    def take(self, tokens, now):
        """None, or the seconds until there is room."""
        level = min(LIMIT, self.level + (now - self.seen) * LIMIT / 60)
        self.level, self.seen = max(-LIMIT, level - tokens), now
        return None if level >= tokens else (tokens - self.level) * 60 / LIMIT


class Window:
    name = "fixed window"

    def __init__(self):
        self.used = {}

    def take(self, tokens, now):
        self.used[now // 60] = self.used.get(now // 60, 0) + tokens
        return None if self.used[now // 60] <= LIMIT else 60 - now % 60


class Caller:
    """What the gate uses of an account."""

    def __init__(self):
        self.cancel, self.notices = Cancel(), []
        self.notice = self.notices.append


def hasten(speed):
    back_off = gate.BACK_OFF
    gate.BACK_OFF = lambda failures: back_off(failures) / speed
    gate.QUIET_SECONDS /= speed
    gate.IDLE_SECONDS /= speed


def measure(limit, hints, speed, reply_seconds):
    lock, chance, caller = threading.Lock(), random.Random(0), Caller()

    def admit(body):
        tokens = sum(count(message["content"]) for message in body["messages"]) + body["max_tokens"]
        with lock:
            wait = limit.take(tokens, (time.monotonic() - began) * speed)
        if wait is not None:
            headers = {"Retry-After": f"{math.ceil(wait) / speed:.3f}"} if hints else {}
            raise Refuse(429, "Rate limit reached on tokens per min", "rate_limit_exceeded", headers)
        time.sleep(chance.uniform(*reply_seconds) / speed)

    def attempt():
        try:
            return chat.send(model, REQUEST, (), Received(), caller.cancel.check)
        except Exception as error:
            raise diagnose(error, chat.redact) from None

    def call(_):
        try:
            return bool(chat.gate.run(attempt, caller).text)
        except Fault:
            return False

    with Server(lambda text, body: "Yes.", gate=admit) as server, ThreadPoolExecutor(WORKERS) as pool:
        chat = Chat(Settings.read(server.env))
        model = chat.open(lambda event: None)
        began, cpu = time.monotonic(), time.process_time()
        lost = CALLS - sum(pool.map(call, range(CALLS)))
        wall, cpu = time.monotonic() - began, time.process_time() - cpu
    tries, refused = len(server.requests), len(server.requests) - len(server.served)
    row = (
        f"| {limit.name} | {'yes' if hints else 'no'} | {lost} | {refused} of {tries} ({refused / tries:.0%}) "
        f"| {len(caller.notices)} | {wall * speed / 60:.1f} | {wall:.1f} | {cpu:.1f} |"
    )
    return row, not lost and refused < tries / 5


def overhead():
    """Microseconds that an open gate adds to a call."""
    wide, caller, began = gate.Gate(), Caller(), time.process_time()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda _: [wide.run(int, caller) for _ in range(625)], range(16)))
    return (time.process_time() - began) * 1e6 / 10_000


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--speed", type=float, default=6)
    parser.add_argument("--reply-seconds", type=float, nargs=2, default=(2, 8), metavar=("LEAST", "MOST"))
    options = parser.parse_args()
    print("| limit | Retry-After | lost | tries refused | notices | minutes | wall s | CPU s |")
    print("| --- " * 8 + "|", flush=True)
    cases = [
        (limit(), hints, options.speed, options.reply_seconds)
        for limit in (Bucket, Window)
        for hints in (True, False)
    ]
    with Pool(len(cases), hasten, [options.speed]) as pool:
        rows, met = zip(*pool.starmap(measure, cases), strict=True)
    print(*rows, sep="\n")
    print(f"\nWith no limit, the gate takes {overhead():.0f} µs of CPU a call (10,000 calls, 16 at once).")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
