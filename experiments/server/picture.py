"""Draw docs/serve.png: the server's page, with a post written for it."""

import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from running import SERVE, running

POST = (
    "Thanks for the lovely write-up, but only an absolute m0r0n would ship this on a Friday. "
    "Read the docs, you st*pid clown."
)


def main():
    with running(SERVE) as (_, port), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 1060, "height": 300},
            device_scale_factor=1.5,
            reduced_motion="reduce",
        )
        page.goto(f"http://127.0.0.1:{port}")
        page.get_by_label("Post").fill(POST)
        expect(page.locator("#words")).to_have_text(POST, timeout=60_000)
        page.get_by_label("Post").blur()
        page.screenshot(path=Path(__file__).parents[2] / "docs" / "serve.png", full_page=True)


if __name__ == "__main__":
    main()
