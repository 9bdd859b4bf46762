"""convener beside one prompt to the same model: python benchmarks/versus.py FOLDER

The model comes from the usual settings. Run the command again to go on where it stopped. FOLDER/judge has
each pair of answers without labels, and FOLDER/order says which is whose.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import jobs
from convener.services.budget import Price
from convener.services.settings import Settings
from jobs import outside
from jobs.job import as_csv
from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage
from openpyxl import Workbook

WINDOW = 32_000
REPLY = 4_000  # tokens of the window that one prompt leaves for its answer
CHARACTERS_A_TOKEN = 4  # too many for a table, which favours the one prompt
PROMPT = """{files}

{cut}{question}

Answer from the files above, as a memo in Markdown that I can forward without editing, unless I asked for \
another form. Give it a title, and open with the answer or the recommendation. Read every file with care: \
a later document, a schedule or a note may change what another says. Show the working of each sum, and \
check it. Name the file, and the clause or row, behind each fact. Use a table where things are compared. \
Say what is uncertain, and invent nothing. Be no longer than the reader needs."""


def write(file, text):
    """Whole or not at all, as the other side may read it at any time."""
    file.parent.mkdir(parents=True, exist_ok=True)
    part = file.with_name(f".{file.name}.{os.getpid()}")
    part.write_text(text, "utf-8", newline="")
    part.replace(file)


def make_files(job, folder):
    write(folder / "key.json", json.dumps(asdict(job.key), indent=1))
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        files = Path(scratch, "files")
        for name, content in job.files.items():
            if isinstance(content, str):
                write(files / name, content)
                continue
            book = Workbook(write_only=True)
            for title, rows in content.items():
                sheet = book.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            files.mkdir(exist_ok=True)
            book.save(files / name)
        if not (folder / "files").exists():
            with suppress(OSError):  # the other side was first
                files.rename(folder / "files")


def asked(job):
    """The question, with all else that convener is told."""
    guests = [": ".join(guest.values()) for guest in job.guests]
    options = [f"The options: {', '.join(job.options)}."] * bool(job.options)
    return "\n".join([job.question, *options, *["Weigh the views of:"] * bool(guests), *guests])


def one_prompt(job, window):
    """As many whole files as fit, the short ones first, and the start of the next."""
    texts = {
        name: content
        if isinstance(content, str)
        else "\n".join(f"Sheet {title}\n{as_csv(rows)}" for title, rows in content.items())
        for name, content in job.files.items()
    }
    room = (window - REPLY) * CHARACTERS_A_TOKEN - len(PROMPT + asked(job))
    room -= sum(len(name) + 30 for name in texts) + 250  # the tags, and the note on what was cut
    shown, lost = {}, []
    for name, text in sorted(texts.items(), key=lambda item: len(item[1])):
        part = text if len(text) <= room else text[: text.rfind("\n", 0, max(room, 0)) + 1]
        room -= len(text)
        if part:
            shown[name] = f'<file name="{name}">\n{part}\n</file>'
        if part != text:
            lines = f" after line {len(part.splitlines()):,} of {len(text.splitlines()):,}"
            lost.append(name + lines * bool(part))
    cut = f"The files did not all fit. You have not been shown: {'; '.join(lost)}. Say what that leaves open.\n\n"
    files = "\n".join(shown[name] for name in sorted(shown))
    return PROMPT.format(files=files, cut=cut * bool(lost), question=asked(job))


def run_prompt(job, folder, window, env):
    settings = Settings.read(env)
    at = settings.endpoint(None)
    if at.provider == "local" or not at.name:
        raise RuntimeError("Set CONVENER_MODEL to a model on a server, or to PROVIDER:NAME.")
    options = {"base_url": at.url, "api_key": at.key or "none", "timeout": 10 * settings.timeout}
    options |= {"stream_usage": True} if at.provider == "openai" else {}
    model = init_chat_model(at.name, model_provider=at.provider, **options)
    first, *rest = model.stream(one_prompt(job, window))
    reply = sum(rest, first)
    used, price = reply.usage_metadata or {}, Price.find(at.name, at.url, at.provider)
    sent, received = used.get("input_tokens", 0), used.get("output_tokens", 0)
    cost = price.of(sent, received) if price and used else None
    usage = {"calls": 1, "input_tokens": sent, "output_tokens": received, "cost": cost}
    return {"model": at.name, "answer": reply.text, "document": reply.text, "usage": usage}


def run_convener(job, folder, window, env):
    home, output, files = folder / "home", folder / "convener.md", folder / "files"
    env = os.environ | env | {"CONVENER_CONTEXT": str(window), "CONVENER_HOME": str(home)}
    if any(home.glob("runs/*/run.json")):
        arguments = ["resume", "last"]
        for flag, name in [("--model", "CONVENER_MODEL"), ("--base-url", "OPENAI_BASE_URL")]:
            arguments += [flag, env[name]] if env.get(name) else []
    else:
        given = {"objective": asked(job)}
        if job.kind == "panel":
            given = {"topic": job.question, "options": job.options, "guests": job.guests, "seed": 1}
        write(folder / "input.json", json.dumps({name: value for name, value in given.items() if value}))
        arguments = [job.kind, "--file", folder / "input.json"]
        if job.critique:
            arguments += ["--critique", files / job.critique]
            arguments += [
                each for name in job.files if name != job.critique for each in ("--docs", files / name)
            ]
        else:
            arguments += ["--docs", files]
    command = [Path(sys.executable).with_name("convener"), *arguments, "--json", "--output", output]
    with (folder / "convener.log").open("a") as log:
        done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log)
    if done.returncode:
        said = " ".join(Path(log.name).read_text("utf-8").splitlines()[-3:])
        raise RuntimeError(f"convener ended with status {done.returncode}: {said}")
    # The last line names the run, which would tell the judge whose answer it is.
    document = re.sub(r"(\n---\n)?\nRun \w+ of .*\s*\Z", "", output.read_text("utf-8"))
    return json.loads(done.stdout) | {"document": document}


SIDES = {"convener": run_convener, "prompt": run_prompt}


def results(folder):
    files = {side: folder / f"{side}.json" for side in SIDES}
    return {side: json.loads(file.read_text("utf-8")) for side, file in files.items() if file.exists()}


def save_for_judge(name, job, folder, both):
    sides = random.Random(f"order of {name}").sample(list(SIDES), 2)
    order = dict(zip("AB", sides, strict=True))
    write(folder / "judge" / name / "question.md", asked(job) + "\n")
    for letter, side in order.items():
        write(folder / "judge" / name / f"{letter}.md", both[side]["document"])
    write(folder / "order" / f"{name}.json", json.dumps(order))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def head(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def compare(chosen, folder, sides, window):
    """Whether every run ended."""
    ended = True
    head("job", "side", "model", "window", "by the key", "calls", "tokens in", "tokens out", "cost")
    for name, job in chosen.items():
        here, size = folder / "jobs" / name, job.window or window
        make_files(job, here)
        for side in sides:
            if side in results(here):
                continue
            try:
                write(here / f"{side}.json", json.dumps(SIDES[side](job, here, size, {}) | {"window": size}))
            except Exception as error:  # each provider has its own, and the other jobs can still run
                print(f"{name}, {side}: {error}", file=sys.stderr)
                ended = False
        for side, result in (both := results(here)).items():
            faults, usage = job.key.faults(result["answer"]), result["usage"]
            verdict = f"wrong: {'; '.join(faults)}".replace("|", " or ") if faults else "right"
            counts = [f"{usage[each]:,}" for each in ("calls", "input_tokens", "output_tokens")]
            cost = "unknown" if usage["cost"] is None else f"${usage['cost']:.4f}"
            row(name, side, result["model"], f"{result['window']:,}", verdict, *counts, cost)
        if len(both) == len(SIDES):
            save_for_judge(name, job, folder, both)
    return ended


class Replay:
    """Gives each request the unused reply whose N.request, which may lack its start, it holds most of."""

    def __init__(self, folder):
        self.left, self.matches, self.lock = [], [], threading.Lock()
        for reply in sorted(folder.glob("*.reply"), key=lambda file: int(file.stem)):
            lines = reply.with_suffix(".request").read_text("utf-8").splitlines()[1:]
            # Tools, formats and calls are spelled in each provider's own way.
            lines = [
                re.sub(r'^\[(tools|format)\] .*|^\[\w+\] |\[\{".*"function".*', "", line) for line in lines
            ]
            self.left.append(({*lines} - {""}, reply.read_text("utf-8").strip()))

    def __call__(self, text, body):
        with self.lock:
            shares = [sum(line in text for line in lines) / max(len(lines), 1) for lines, _ in self.left]
            self.matches.append(max(shares, default=0))
            reply = self.left.pop(shares.index(max(shares)))[1] if shares else ""
            number = len(self.matches)
        if not reply.startswith('{"tool_calls"'):
            return reply
        calls = enumerate(json.loads(reply)["tool_calls"])
        calls = [{"id": f"call_{number}_{at}", "name": c["name"], "args": c["arguments"]} for at, c in calls]
        return AIMessage("", tool_calls=calls)


def price_replies(replies, job, window):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from standins import Anthropic, OpenAI

    def run(side, provider, script):
        with provider(script) as server, tempfile.TemporaryDirectory() as folder:
            make_files(job, Path(folder))
            model = provider.model.removeprefix("openai:")  # a server's address outranks the prefix
            env = {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": "", "CONVENER_MODEL": model}
            env |= {"CONVENER_EMBEDDINGS": "local"} | server.env
            return SIDES[side](job, Path(folder), window, env)["answer"], server.served

    head("model", "side", "calls", "tokens in", "from the cache", "tokens out", "cost", "with no cache")
    for provider in (OpenAI, Anthropic):
        maker, _, name = provider.model.partition(":")
        price, replay = Price.find(name, None, maker), Replay(replies)
        try:
            answer, ours = run("convener", provider, replay)
        except RuntimeError as error:
            sys.exit(f"Use the job, window and code that made the replies in {replies}. {error}")
        _, theirs = run("prompt", provider, lambda *_, answer=answer: answer)
        for side, calls in [("convener", ours), ("prompt", theirs)]:
            counts = [f"{sum(getattr(c, each) for c in calls):,}" for each in ("sent", "read", "received")]
            plain = sum(price.of(c.sent, c.received) for c in calls)
            cached = sum(
                price.of(c.sent, c.received, cache_read=c.read, cache_written=c.written) for c in calls
            )
            # One prompt has no later call to write a cache for.
            row(
                name, side, len(calls), *counts, f"${cached if calls is ours else plain:.4f}", f"${plain:.4f}"
            )
        if (poor := sum(share < 0.8 for share in replay.matches)) or replay.left:
            print(
                f"{name}: {poor} requests matched poorly, and {len(replay.left)} replies were left.",
                file=sys.stderr,
            )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    names = f"by default {', '.join(jobs.HELD_OUT)}. To tune on: {', '.join(jobs.TUNING)}"
    parser.add_argument("--only", nargs="+", metavar="JOB", help=names)
    parser.add_argument("--side", choices=SIDES, help="by default both")
    parser.add_argument(
        "--window",
        type=int,
        default=WINDOW,
        metavar="TOKENS",
        help="default: %(default)s, unless the job sets its own",
    )
    parser.add_argument("--table-questions", type=Path, metavar="DATA", help="run 20 of its table questions")
    parser.add_argument("--vendors", type=Path, metavar="DATA", help="run its choice of a vendor")
    parser.add_argument(
        "--price", nargs=2, metavar=("REPLIES", "JOB"), help="price a folder of N.request and N.reply files"
    )
    given = parser.parse_args(arguments)
    if not given.folder and not given.price:
        parser.error("Name a FOLDER for the results.")
    try:
        extra = outside.table_questions(given.table_questions) if given.table_questions else {}
        extra |= outside.vendors(given.vendors) if given.vendors else {}
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. DATA is the folder that holds it.")
    names = given.price[1:] if given.price else given.only or extra or jobs.HELD_OUT
    known = [*jobs.HELD_OUT, *jobs.TUNING, *extra]
    if unknown := [name for name in names if name not in known]:
        parser.error(f"There is no job {unknown[0]}. Choose from {', '.join(known)}.")
    chosen = {name: extra.get(name) or jobs.make(name) for name in names}
    if given.price:
        [job] = chosen.values()
        price_replies(Path(given.price[0]), job, job.window or given.window)
    elif not compare(chosen, given.folder.resolve(), [given.side] if given.side else SIDES, given.window):
        sys.exit("Some runs did not end. Run the same command to go on.")


if __name__ == "__main__":
    main()
