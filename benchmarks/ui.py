"""The web app in Chromium, through a panel of 200 guest turns, a folder of 1,000 files and a table of 10,000 rows.

python benchmarks/ui.py [panel] [folder] [table]
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from convener.apps.web.server import listening
from convener.runs import Options
from playwright.sync_api import sync_playwright
from stage import Server

from extracting import Reading

TURNS, WINDOW = 200, 40
FRAMES = """() => {
  let last = performance.now();
  window.frames_ = [];
  const frame = (now) => { frames_.push(now - last); last = now; requestAnimationFrame(frame); };
  requestAnimationFrame(frame);
}"""
SCROLL = """async (area) => {
  for (let frame = 0; frame < 600; frame++) { area.scrollBy(0, 120); await new Promise(requestAnimationFrame); }
  return area.scrollTop;
}"""


class Screen:
    def __init__(self, page):
        self.page, self.home, self._session = page, page.url, page.context.new_cdp_session(page)
        self._session.send("Performance.enable", {"timeDomain": "threadTicks"})  # a busy machine adds nothing

    def worked(self):
        """Seconds of the page's thread."""
        metrics = self._session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    def frames(self):
        times = sorted(self.page.evaluate("frames_.splice(0)"))
        smooth = sum(each <= 17 for each in times) / len(times)
        return f"frames: 95th percentile {times[len(times) * 95 // 100]:.0f} ms, {smooth:.1%} within 17 ms"

    def start(self, kind, given):
        begun = self.page.request.post(f"{self.home}api/runs", data={"kind": kind, "input": given}, timeout=0)
        self.page.goto(f"{self.home}runs/{begun.json()['id']}")

    def reload_and_scroll(self, shown, area):
        began = time.monotonic()
        self.page.reload()
        self.page.locator(shown).first.wait_for()
        print(f"reload: {time.monotonic() - began:.1f} s")
        self.page.evaluate(FRAMES)
        before, pixels = self.worked(), self.page.locator(area).evaluate(SCROLL)
        each = (self.worked() - before) * 1000 / 600
        print(f"scrolling {pixels:,} pixels: {each:.1f} ms of the page's thread a frame; {self.frames()}")


def panel(screen):
    screen.start("panel", {"topic": "Rents", "min_turns": TURNS, "max_turns": TURNS})
    screen.page.evaluate(FRAMES)
    for turns in range(WINDOW, TURNS + 1, WINDOW):
        before = screen.worked()
        screen.page.wait_for_function(
            "id => document.getElementById(id) !== null", arg=f"turn-{2 * turns + 1}", polling=100
        )
        each = (screen.worked() - before) * 1000 / WINDOW
        print(f"to guest turn {turns}: {each:.0f} ms of the page's thread a turn; {screen.frames()}")
    screen.page.locator("#answer").wait_for()
    screen.reload_and_scroll("#answer", "html")


def folder(screen):
    with tempfile.TemporaryDirectory() as files:
        for number in range(1000):
            Path(files, f"note-{number}.md").write_text(f"Note {number}. " * 300)
        screen.page.goto(screen.home)
        began, before = time.monotonic(), screen.worked()
        screen.page.locator("[webkitdirectory]").set_input_files(files)
        screen.page.get_by_text("1,000 read").wait_for()
        print(
            f"1,000 files: {time.monotonic() - began:.1f} s, {screen.worked() - before:.1f} s of the page's thread"
        )


def table(screen):
    def invoice(number):
        lines = (
            f"Item: Part {number}-{at}; Price: {at + 1}.25; Count: {at % 7}; Shelf: A{at}" for at in range(25)
        )
        return {"name": f"invoice-{number}.txt", "text": "\n".join(lines)}

    columns = ["Item", "Price (number)", "Count (number)", "Shelf"]
    screen.start(
        "extract",
        {"columns": columns, "per": "item", "documents": [*map(invoice, range(400))], "token_budget": 10**8},
    )
    screen.page.locator(".status.finished").wait_for()
    print(screen.page.locator(".table-tools h2").text_content())
    screen.reload_and_scroll(".ag-cell", ".ag-grid-viewport")


def main():
    script = Reading(speak=lambda call: " ".join(f"{call.words(25, at)}." for at in range(6)))
    with Server(script) as server, tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ |= server.env | {"CONVENER_HOME": home}
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        with listening(Options()) as (guard, _):
            page.goto(guard.link(guard.token))
            screen = Screen(page)
            for part in (panel, folder, table):
                if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                    part(screen)


if __name__ == "__main__":
    main()
