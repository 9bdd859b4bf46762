"""The web app in Chromium, through a panel of 200 guest turns: python benchmarks/ui.py"""

import os
import shutil
import tempfile
import time

from convener.apps.web.server import listening
from convener.runs import Options
from playwright.sync_api import sync_playwright
from stage import Server

from scripted import Script

TURNS, WINDOW = 200, 40
FRAMES = """() => {
  let last = performance.now();
  window.frames_ = [];
  const frame = (now) => { frames_.push(now - last); last = now; requestAnimationFrame(frame); };
  requestAnimationFrame(frame);
}"""
SCROLL = """async () => {
  for (let frame = 0; frame < 300; frame++) { scrollBy(0, 120); await new Promise(requestAnimationFrame); }
}"""


def main():
    script = Script(speak=lambda call: " ".join(f"{call.words(25, at)}." for at in range(6)))
    with Server(script) as server, tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        os.environ |= server.env | {"CONVENER_HOME": home}
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(600_000)
        session = page.context.new_cdp_session(page)
        session.send(
            "Performance.enable", {"timeDomain": "threadTicks"}
        )  # so that a busy machine adds nothing

        def worked():
            return next(
                m["value"]
                for m in session.send("Performance.getMetrics")["metrics"]
                if m["name"] == "TaskDuration"
            )

        def frames():
            times = sorted(page.evaluate("frames_.splice(0)"))
            return f"frames: median {times[len(times) // 2]:.0f} ms, 95th percentile {times[len(times) * 95 // 100]:.0f} ms"

        with listening(Options()) as (guard, _):
            page.goto(guard.link(guard.token))
            given = {"topic": "Rents", "min_turns": TURNS, "max_turns": TURNS}
            begun = page.request.post(f"{page.url}api/runs", data={"kind": "panel", "input": given}).json()
            page.goto(f"{page.url}runs/{begun['id']}")
            page.evaluate(FRAMES)
            for turns in range(WINDOW, TURNS + 1, WINDOW):
                before = worked()
                page.wait_for_function(
                    "id => document.getElementById(id) !== null", arg=f"turn-{2 * turns + 1}", polling=100
                )
                print(
                    f"to guest turn {turns}: {(worked() - before) * 1000 / WINDOW:.0f} ms of the page's thread a turn; {frames()}"
                )
            page.locator("#answer").wait_for()
            began = time.monotonic()
            page.reload()
            page.locator("#answer").wait_for()
            print(f"reload: {time.monotonic() - began:.1f} s")
            page.evaluate(FRAMES)
            page.evaluate(SCROLL)
            print(f"scrolling: {frames()}")


if __name__ == "__main__":
    main()
