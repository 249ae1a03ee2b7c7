import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from offenseval.report.latex import to_latex

HOSTILE = [
    r"\input{other} 100% $x^2$ a_b & #1 ~",
    "[1cm] <b> | -- '' `` \"",
    "*star\n\nagain",
    "(l)",
    "🍂 شكرا 𝖋 e\u0301\u200b\u2028",
    "".join(map(chr, range(0x250))),
]
ABLATION = pd.DataFrame(
    {
        "study": ["additive"] * 3 + ["subtractive"] * 3,
        "features": ["embeddings", "embeddings + dependency", "words + chars + glove + emoji"] * 2,
        "macro_f1": np.linspace(0.701, 0.756, 6),
        "low": 0.681,
        "high": 0.779,
        "difference": [np.nan, -0.012, -0.013] * 2,
        "difference_low": [np.nan, -0.031, -0.032] * 2,
        "difference_high": [np.nan, -0.001, -0.002] * 2,
        "note": [None] * 5 + ["This group needs the neural extra, which is not installed."],
    }
)
WIDE = pd.DataFrame(
    {"validation": ["development", "OLID test"] * 40, "threshold": np.arange(80) // 2 / 100}
    | {f"filter_max_{n}": np.arange(80) * 7 + 100_000 * n + 0.125 for n in range(1, 8)}
)
POSTS = ["an ordinary post of some length " * 4, "W" * 300, "long " * 9_000, "شكرا جزيلا " * 5, ""]
MISTAKES = pd.DataFrame(
    {"id": "1159533701283352576", "gold": "NOT", "predicted": "OFF", "score": 0.512}
    | {"text": POSTS * 8}
)
TABLES = {
    "ablation": ABLATION,
    "wide": WIDE,
    "mistakes": MISTAKES,
    "hostile": pd.DataFrame({"text_1": HOSTILE, "change": -0.5}),
    "hostile below": pd.DataFrame({"change": -0.5, "text_1": HOSTILE[:5] * 20}),
    "confusion": pd.DataFrame({"gold": list("abc")} | {f"as label {n}": 1200 for n in range(12)}),
    "empty": MISTAKES.head(0),
}


def test_latex_commands_in_a_post_are_spelt_out():
    table = to_latex(pd.DataFrame({"text": HOSTILE}))
    assert r"\textbackslash{}input\{other\} 100\% \$x\textasciicircum{}2\$ a\_b" in table
    assert r"{[}1cm{]} \textless{}b\textgreater{} \textbar{} -{}-" in table
    assert "{*}star again" in table


def test_a_narrow_table_is_one_plain_tabular():
    table = to_latex(ABLATION.head(1)[["features", "macro_f1", "low", "high"]])
    assert "embeddings & 0.701 & 0.681 & 0.779 \\\\" in table
    assert table.count(r"\begin{tabular}") == 1


def test_a_wide_table_keeps_every_figure_beside_its_rows_name():
    lines = to_latex(WIDE).splitlines()
    for validation, threshold, *figures in WIDE.itertuples(index=False):
        own = "".join(line for line in lines if line.startswith(f"{validation} & {threshold:.2f}"))
        assert all(f"{figure:,.3f}" in own for figure in figures)


def test_an_ablation_stays_one_table_with_its_intervals():
    table = to_latex(ABLATION)
    assert table.count(r"\toprule") == 1
    assert "Study: subtractive" in table and r"$-$0.012\\{[}$-$0.031, $-$0.001{]}" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize("name", TABLES)
def test_it_fits_a_column_of_acl_unscaled(tmp_path, name):
    # Without graphicx, a table that had to be scaled would not compile.
    (tmp_path / "t.tex").write_text(
        r"\documentclass[11pt,a4paper,twocolumn]{article}\usepackage[margin=2.5cm]{geometry}"
        r"\columnsep=0.6cm\usepackage[T1]{fontenc}\usepackage{booktabs}"
        f"\\begin{{document}}\n{to_latex(TABLES[name])}\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-draftmode", "t"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert r"Overfull \hbox" not in run.stdout
    assert r"Overfull \vbox" not in run.stdout or name == "hostile"  # 400 codes in one cell
