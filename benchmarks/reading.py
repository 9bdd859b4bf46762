"""Reading a long PDF and a folder of mixed files: python benchmarks/reading.py NAME=PYTHON...

Each NAME=PYTHON is an interpreter to measure beside this one. It has another release of convener or,
if NAME is markitdown, that package. Linux only, as memory is read from /proc.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from email.message import EmailMessage
from pathlib import Path

import docx
from openpyxl import Workbook
from pptx import Presentation

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from samples import at, drawn, saved

CONVENER = """
from convener.services.readers import load
print(sum(len(each["text"]) for each in load([path], id, id)))
"""
MARKITDOWN = """
from markitdown import MarkItDown
reader = MarkItDown()
print(sum(len(reader.convert(file).markdown) for file in (sorted(path.iterdir()) if path.is_dir() else [path])))
"""
WORDS = ["the", "tenant", "shall", "pay", "rent", "of", "within", "thirty", "days", "notice", "and", "repair", "any", "damage", "1,250"]  # fmt: skip
dice = random.Random(0)


def sentence(words=14):
    return " ".join(dice.choices(WORDS, k=words)).capitalize() + "."


def figures(rows):
    return [["Item", "Count", "Price", "Sum"]] + [
        [dice.choice(WORDS), *(dice.randrange(9999) for _ in range(3))] for _ in range(rows)
    ]


def page(number):
    """A heading and 45 lines. On every fifth page, a ruled table takes the place of 15 of them."""
    has_table = number % 5 == 0
    commands = at(50, 770, f"{number}. Terms", 14, "Bold")
    commands += "".join(at(50, 745 - 15 * n, sentence()) for n in range(30 if has_table else 45))
    if has_table:
        for n, row in enumerate(figures(13)):
            for column, value in enumerate(row):
                x, y = 50 + 120 * column, 270 - 15 * n
                commands += f"{x} {y} 120 15 re S " + at(x + 4, y + 4, value)
    return commands


def word():
    document = docx.Document()
    for n in range(10):
        document.add_heading(f"Part {n}")
        for _ in range(5):
            document.add_paragraph(sentence(50))
    for cell, value in zip(
        document.add_table(11, 4)._cells, (v for row in figures(10) for v in row), strict=True
    ):
        cell.text = str(value)
    return saved(document.save)


def excel():
    book = Workbook()
    for row in figures(300):
        book.active.append(row)
    for cell in book.active["C"]:
        cell.number_format = "#,##0.00"
    return saved(book.save)


def slides():
    deck = Presentation()
    for _ in range(10):
        for shape in deck.slides.add_slide(deck.slide_layouts[1]).placeholders:
            shape.text = sentence()
    return saved(deck.save)


def mail():
    message = EmailMessage()
    message["Subject"] = sentence(4)
    message.set_content(sentence(300))
    return bytes(message)


MAKERS = {
    "pdf": lambda: drawn([page(n) for n in range(1, 6)]),
    "docx": word,
    "xlsx": excel,
    "pptx": slides,
    "html": lambda: "".join(f"<h2>{sentence(3)}</h2><p>{sentence(80)}</p>" for _ in range(30)).encode(),
    "eml": mail,
    "csv": lambda: "\n".join(";".join(map(str, row)) for row in figures(300)).encode(),
    "md": lambda: sentence(2000).encode(),
}


def inputs(root, size):
    for count in (size // 10, size):
        (file := root / f"{count}.pdf").write_bytes(drawn([page(n) for n in range(1, count + 1)]))
        yield f"PDF of {count:,} pages", file
    samples = [(suffix, make()) for _ in range(5) for suffix, make in MAKERS.items()]
    for count in (size // 10, size):
        (folder := root / str(count)).mkdir()
        for n in range(count):
            suffix, data = samples[n % len(samples)]
            (folder / f"{n}.{suffix}").write_bytes(data)
        yield f"{count:,} mixed files", folder


def resident(pid):
    """The bytes that a process and its children hold."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return own + sum(resident(child) for each in lists for child in each.read_text().split())
    return 0


def measure(name, python, path):
    code = "import sys, pathlib; path = pathlib.Path(sys.argv[1])" + (
        MARKITDOWN if name == "markitdown" else CONVENER
    )
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([python, "-c", code, path], stdout=subprocess.PIPE, text=True) as process:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, resident(process.pid))
            time.sleep(0.05)
        seconds, usage = time.perf_counter() - start, ended[2]
        read = f"failed, with wait status {ended[1]}" if ended[1] else f"{int(process.stdout.read()):,}"
        return f"{seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {peak / 1e6:.0f} | {read}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", metavar="NAME=PYTHON")
    parser.add_argument("--size", type=int, default=1000)
    options = parser.parse_args()
    readers = {"convener": sys.executable} | dict(other.split("=", 1) for other in options.others)
    print("| input | reader | seconds | CPU seconds | peak MB, all processes | characters |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as root:
        for what, path in inputs(Path(root), options.size):
            for name, python in readers.items():
                print(f"| {what} | {name} | {measure(name, python, path)} |", flush=True)


if __name__ == "__main__":
    main()
