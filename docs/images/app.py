"""Redraw the web app's screenshots, against the tests' scripted server: python docs/images/app.py"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import yaml
from convener.apps.web.server import listening
from convener.runs import Options
from playwright.sync_api import sync_playwright

HERE = Path(__file__).parent
VAN = HERE.parents[1] / "examples" / "van"
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from extracting import Reading  # noqa: E402
from scripted import review  # noqa: E402
from scripted_server import Server  # noqa: E402

TENANTS = [
    "Alder Books",
    "Birch Dental",
    "Cedar Cycles",
    "Dune Bakery",
    "Elm Optics",
    "Fern Florist",
    "Gorse Tools",
]


def panel(page, start):
    offers = [{"name": file.name, "text": file.read_text("utf-8")} for file in sorted(VAN.glob("offers/*"))]
    start(
        "panel",
        yaml.safe_load((VAN / "panel.yaml").read_text("utf-8")) | {"documents": offers, "check": False},
    )
    page.screenshot(path=HERE / "ui.png")


def table(page, start):
    def lease(at, tenant):
        terms = f"Tenant: {tenant}\nRent: {1150 + 275 * (at * 3 % 7)}\nEnds: {2027 + at % 3}-0{at + 2}-28"
        return {"name": f"lease-{at + 1}.txt", "text": terms + f"\nNotice: {30 * (at % 3 + 1)}" * (at != 4)}

    columns = ["Tenant", "Rent (number)", "Ends (date)", "Notice (number)"]
    start("extract", {"columns": columns, "documents": [lease(*each) for each in enumerate(TENANTS)]})
    page.locator('[row-index="2"] [col-id="cell Rent"]').click()
    page.get_by_label("Value").fill("2750")
    page.keyboard.press("Enter")
    page.locator(".corrected").wait_for()
    page.locator(".status.finished").wait_for()
    page.locator('[row-index="1"] [col-id="cell Notice"]').click()
    page.locator("dialog blockquote", has_text="Tenant").wait_for()
    page.screenshot(path=HERE / "ui-table.png", clip={"x": 0, "y": 0, "width": 1280, "height": 720})


def main():
    memo = (HERE / "answer.md").read_text("utf-8")  # the example memo, as the model wrote it
    script = Reading(
        brief=memo,
        sharpen="Which van should our bakery lease for the next three years?",
        open="Harker meets every need.\nVote: Harker",
        vote={"option": "Harker", "reason": "It meets every need."},
        frame={"agreed": True, "points": ["Does Harker stay within 24,000 euros?"], "speaker": "Bookkeeper"},
        respond=review("That settles it.", agreed=[1]),
    )
    with (
        Server(script, models=["scripted"]) as server,
        tempfile.TemporaryDirectory() as home,
        sync_playwright() as playwright,
    ):
        os.environ |= server.env | {"CONVENER_HOME": home}
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        with listening(Options()) as (guard, _):
            page.goto(guard.link(guard.token))
            address = page.url

            def start(kind, given):
                begun = page.request.post(f"{address}api/runs", data={"kind": kind, "input": given}).json()
                page.goto(f"{address}runs/{begun['id']}")
                page.locator(".status.finished").wait_for()

            panel(page, start)
            table(page, start)


if __name__ == "__main__":
    main()
