"""Takes the README's picture, docs/leak.png: the top of the page that the cars get under a random split.

Run `python docs/picture.py` after changing the page. It needs Chromium, and Playwright from the `dev` extra.
"""

import io
import os
import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import heldout


def main() -> None:
    report = heldout.audit(heldout.datasets.cars(), target="mpg", unit="mpg")
    with sync_playwright() as running:
        browser = running.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--disable-background-networking", "--disable-component-update", "--disable-lcd-text"],
            chromium_sandbox=os.geteuid() != 0,
        )
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_content(report.to_html())
        shot = page.locator("header").first.screenshot()
    few_colours = Image.open(io.BytesIO(shot)).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    few_colours.save(Path(__file__).with_name("leak.png"), optimize=True)


if __name__ == "__main__":
    main()
