"""Draw docs/report.png: three plots and the first mistakes from the bundled sample's ablation.

    offenseval ablate --task A --output experiments/work/report \\
        --groups glove,word2vec,lexical,pos,dependency,entities,chars,words
    python experiments/report_picture.py
"""

import io
import json
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from offenseval.data.sources import SAMPLE_FOLDER

ROOT = Path(__file__).resolve().parents[1]
REPORT = ROOT / "experiments" / "work" / "report"
EXCERPT = """
nav, header p ~ p, #plots h2, figure:nth-child(n + 4), #tables, #record,
.mistakes tbody tr:nth-child(n + 6) { display: none !important; }
.figures { grid-template-columns: repeat(3, 1fr) !important; gap: 2rem !important; }
body, header { padding-bottom: 1.5rem; }
h2 { margin: 1.25rem 0 0.5rem; }
"""


def main():
    inputs = json.loads((REPORT / "record.json").read_text())["inputs"]
    if any(Path(file["path"]).parent != SAMPLE_FOLDER for file in inputs):
        sys.exit("The picture may show no real post. Run the ablation with no data at hand.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(
            viewport={"width": 1150, "height": 400}, device_scale_factor=1.5, bypass_csp=True
        )
        page.goto((REPORT / "report.html").as_uri())
        page.add_style_tag(content=EXCERPT)
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("RGB")
    small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(ROOT / "docs" / "report.png", optimize=True)


if __name__ == "__main__":
    main()
