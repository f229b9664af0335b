"""How long each page takes to draw in Chromium, with a million stored rounds."""

import time
from pathlib import Path

from benchmarks.browser import chromium
from benchmarks.harness import background, free_port, scratch
from benchmarks.synthetic import write_run

# The last thing that each page draws.
_PAGES = {
    "Ranking": "Downloads",
    "Findings": "Round 1",
    "Audit": "An audit is of a scoring run",
    "Launch": "The worst case for each model and role",
    "Live": "None so far.",
}


def time_pages(large: Path) -> None:
    """The server first draws a small run, so that importing its libraries is not counted."""
    port = free_port()
    write_run(small := large.with_name("small"), 3, 10)
    with background("arena", "watch", small, "--port", port, port=port), chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.goto(f"http://127.0.0.1:{port}")
        for visit in ("small run", "first visit, nothing cached", "second visit"):
            seconds = {}
            for name, last in _PAGES.items():
                if visit.startswith("first"):
                    page.get_by_role("link", name="Launch").click()
                    page.get_by_text(_PAGES["Launch"]).wait_for()
                    page.get_by_role("combobox", name="Run").fill(large.name)
                    page.keyboard.press("Enter")
                    page.wait_for_timeout(1500)
                    (large / "run.json").touch()
                start = time.monotonic()
                page.get_by_role("link", name=name).click()
                page.get_by_text(last).first.wait_for()
                seconds[name] = time.monotonic() - start
                page.wait_for_timeout(1500)
            print(f"{visit}:", ", ".join(f"{name} {took:.2f} s" for name, took in seconds.items()), flush=True)


def main() -> None:
    with scratch() as folder:
        print(f"{write_run(folder / 'large', 20, 600, mean=-3):,} rounds", flush=True)
        time_pages(folder / "large")
