"""Extraction at scale against a stand-in on loopback, beside docetl and langextract.

Each contender is a process of its own, reads the same files of 1,200 characters for three fields, and may
have 16 calls in flight. CPU is that of the whole process, and `--documents 1` shows what starting takes.
The peers need Pythons of their own, with docetl==0.3.0, and with langextract==1.7.1 and openai.

    python benchmarks/extract_scale.py --documents 1000 10000 --docetl PYTHON --langextract PYTHON
    python benchmarks/extract_scale.py --documents 300 --rate 10 --docetl PYTHON --langextract PYTHON
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from extracting import honest
from scripted import uses
from scripted_server import Refuse, Server

WIDTH = 16
FILLER = "Goods may be returned within a month, unused and with this receipt.\n" * 17
PEERS = Path(__file__).with_name("extract_peers.py")


def reply(text, body):
    shop, total = re.findall(r"Shop: (.*)", text)[-1], re.findall(r"Total: ([\d.]+)", text)[-1]
    if body.get("tools"):
        return uses(body["tools"][0]["function"]["name"], shop=shop, total=float(total), paid="2024-03-05")
    if "Fill in a table" in text:
        return json.dumps(honest(text))
    return json.dumps({"extractions": [{"shop": shop}, {"total": total}, {"paid": "2024-03-05"}]})


class RateLimit:
    """So many requests a second, in fixed windows of five."""

    def __init__(self, rate):
        self.rate, self.used, self.refused, self.lock = rate, {}, 0, threading.Lock()

    def __call__(self, body):
        window = time.monotonic() // 5
        with self.lock:
            self.used[window] = self.used.get(window, 0) + 1
            if self.used[window] > 5 * self.rate:
                self.refused += 1
                raise Refuse(429, "Rate limit reached", "rate_limit_exceeded", {})


def in_flight(served):
    """The mean number of calls at the server, and the share of the pass with all of them there."""
    changes = sorted([*((call.began, 1) for call in served), *((call.ended, -1) for call in served)])
    level = full = area = 0
    for (now, change), (then, _) in zip(changes, changes[1:], strict=False):  # noqa: RUF007
        level += change
        area, full = area + level * (then - now), full + (level >= WIDTH) * (then - now)
    span = changes[-1][0] - changes[0][0]
    return area / span, full / span


def ours(folder, count):
    columns = ["--column", "Shop", "--column", "Total (number)", "--column", "Paid (date)"]
    given = ["--docs", folder, *columns, "--token-budget", str(10_000 * count + 50_000), "--json"]
    return [sys.executable, "-m", "convener.apps.cli", "extract", *given]


def measure(name, python, count, options):
    limit = options.rate and RateLimit(options.rate)
    with tempfile.TemporaryDirectory() as work, Server(reply, delay=options.delay, gate=limit) as server:
        folder, home, output = Path(work, "in"), Path(work, "home"), Path(work, "out.json")
        folder.mkdir()
        for n in range(count):
            (folder / f"{n}.txt").write_text(f"Shop: Shop {n}\nPaid: 2024-03-05\n{FILLER}Total: {n}.50\n")
        command = [python, PEERS, name, folder, server.url] if python else ours(folder, count)
        settings = server.env | {"CONVENER_HOME": str(home), "HOME": work, "OPENAI_API_KEY": "none"}
        began = time.monotonic()
        with output.open("w") as file:
            child = subprocess.Popen(
                command, env=os.environ | settings, cwd=work, stdout=file, stderr=subprocess.DEVNULL
            )
            _, status, used = os.wait4(child.pid, 0)
        seconds, rows = time.monotonic() - began, 0
        if not status and python:
            rows = int(output.read_text().split()[-1])
        elif not status:
            table = json.loads(output.read_text())["table"]
            rows = sum(row["cells"]["Total"]["status"] == "found" for row in table["rows"])
        stored = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
        mean, full = in_flight(server.served) if server.served else (0, 0)
        cpu = used.ru_utime + used.ru_stime
        print(
            f"{name:12} {count:6,} documents: {rows:,} rows, exit {os.waitstatus_to_exitcode(status)}, "
            f"{seconds:.0f} s, CPU {cpu:.1f} s ({1000 * cpu / count:.1f} ms each), {used.ru_maxrss / 1000:.0f} MB, "
            f"{stored / 1e6:.1f} MB stored, {mean:.1f} in flight, all {WIDTH} for {full:.0%}"
            + (f", {limit.refused} refused" if limit else ""),
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--documents", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--delay", type=float, default=2, help="seconds that a reply takes")
    parser.add_argument("--rate", type=float, help="requests a second that the stand-in allows")
    parser.add_argument("--docetl", metavar="PYTHON")
    parser.add_argument("--langextract", metavar="PYTHON")
    options = parser.parse_args()
    peers = {name: python for name in ("docetl", "langextract") if (python := getattr(options, name))}
    for count in options.documents:
        for name, python in {"convener": None, **peers}.items():
            measure(name, python, count, options)
