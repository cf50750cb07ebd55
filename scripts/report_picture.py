"""Regenerate docs/report.png with the default method: `python -m scripts.report_picture`.

Needs playwright and Chromium.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
TITLE = "example documents with invented scores"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder) / "report.html"
        files = ["examples/news.jsonl", "--gold", "examples/news.gold.jsonl"]
        command = [sys.executable, "-m", "typelink", "report", *files, "--title", TITLE]
        subprocess.run([*command, "-o", report], cwd=ROOT, check=True)
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1320, "height": 820})
        page.goto(report.as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
