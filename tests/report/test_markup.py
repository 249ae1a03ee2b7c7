import html
import re
import shutil
import string
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from offenseval.report.markup import columns, to_latex, to_markdown

PIECES = [*string.punctuation, "a", " ", "\n", "<b>", "&amp;", "[x](y)", "![", "**", "~~", "\\|"]
HOSTILE = [
    r"\input{other} 100% $x^2$ a_b & #1 ~",
    "[1cm] <b> | -- '' `` \"",
    "*star\n\nagain",
    "(l)",
    "🍂 شكرا 𝖋 e\u0301\u200b\u2028",
    "".join(map(chr, range(0x250))),
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("<script>alert(1)</script> | `code` | www.example.com")
def test_a_markdown_renderer_shows_any_post_as_it_was_written(post):
    table = to_markdown(pd.DataFrame({"text": [post], "label": ["OFF"]}))
    page = MarkdownIt().enable(["table", "strikethrough"]).render(table)
    cell, label = (cell.replace("<br>", "\n") for cell in re.findall("<td>(.*?)</td>", page))
    assert "<" not in cell and label == "OFF"
    assert html.unescape(cell).strip() == post.strip()


def test_latex_commands_in_a_post_are_spelt_out():
    lines = to_latex(pd.DataFrame({"text": HOSTILE})).split("\\midrule")[1].splitlines()
    assert lines[1].startswith(
        r"\textbackslash{}input\{other\} 100\% \$x\textasciicircum{}2\$ a\_b"
    )
    assert lines[2].startswith(r"{[}1cm{]} \textless{}b\textgreater{} \textbar{} -{}-")
    assert lines[3] == r"{*}star again \\"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("repeats", [1, 20])
def test_latex_compiles(tmp_path, repeats):
    table = to_latex(pd.DataFrame({"text_1": HOSTILE * repeats, "change": -0.5}))
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,longtable}"
    (tmp_path / "t.tex").write_text(f"{preamble}\\begin{{document}}\n{table}\\end{{document}}")
    run = subprocess.run(["pdflatex", "-halt-on-error", "t"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout


def test_numbers_are_rounded_alike_down_a_column():
    frame = pd.DataFrame(
        {
            "threshold": [0.4, 0.41],
            "difference": [np.nan, -0.01234],
            "count": [12000, 3],
            "id": [12000, 3],
            "p": [0.00001, 0.0456],
        }
    )
    assert [column.cells for column in columns(frame)] == [
        ["0.40", "0.41"],
        ["", "−0.012"],
        ["12,000", "3"],
        ["12000", "3"],
        ["<0.001", "0.046"],
    ]
