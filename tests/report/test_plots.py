import matplotlib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from offenseval.report import plots
from offenseval.report.diagnostics import prediction_plots
from offenseval.report.style import render


def test_threshold_curves_ring_the_middle_of_a_tie():
    frame = pd.DataFrame({"threshold": [0.3, 0.4, 0.5, 0.6], "macro_f1": [0.7, 0.8, 0.8, 0.8]})
    figure = plots.threshold_curves(frame.assign(task="A", strategy="filter", validation="dev"))
    (axes,) = figure.axes
    assert axes.lines[0].get_xydata().tolist() == frame.to_numpy().tolist()
    assert axes.collections[0].get_offsets().tolist() == [[0.5, 0.8]]
    assert [text.get_text() for text in figure.legends[0].texts] == ["dev, filter"]


def test_the_ablation_draws_each_interval_beside_its_name():
    rows = [("additive", "base", 0.7, 0.6, 0.8), ("additive", "base + pos", 0.75, 0.65, 0.85)]
    frame = pd.DataFrame(rows, columns=["study", "features", "macro_f1", "low", "high"])
    (axes,) = plots.ablation(frame).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["base", "+ pos"]
    assert axes.collections[0].get_segments()[1].tolist() == [[0.65, 1], [0.85, 1]]


def test_a_difference_that_may_be_zero_is_hollow():
    frame = pd.DataFrame({"features": ["base", "a", "b"], "difference": [np.nan, 0.01, 0.05]})
    frame = frame.assign(
        study="additive",
        difference_low=frame["difference"] - 0.02,
        difference_high=frame["difference"] + 0.02,
    )
    faces = plots.differences(frame).axes[0].collections[1].get_facecolors()
    assert [bool((face == 1).all()) for face in faces] == [True, False]


def test_confusion_has_gold_labels_as_rows():
    figures = prediction_plots(["NOT", "NOT", "NOT", "OFF"], ["NOT", "OFF", "OFF", "OFF"], [])
    assert list(figures) == ["confusion"]
    counts = [text.get_text().split()[0] for text in figures["confusion"].axes[0].texts]
    assert counts == ["1", "2", "0", "1"]


def test_true_probabilities_lie_on_the_diagonal_and_give_scikit_learns_precision():
    rng = np.random.default_rng(0)
    chances = rng.random(20_000)
    gold = np.where(rng.random(20_000) < chances, "OFF", "NOT")
    figures = prediction_plots(
        gold, gold, ["NOT", "OFF"], probabilities=np.c_[1 - chances, chances]
    )
    curve = figures["calibration"].axes[0].lines[-1]
    assert curve.get_ydata() == pytest.approx(curve.get_xdata(), abs=0.03)
    assert [text.get_text() for text in figures["precision_recall"].legends[0].texts] == [
        f"NOT (AP {average_precision_score(gold == 'NOT', 1 - chances):.3f})",
        f"OFF (AP {average_precision_score(gold == 'OFF', chances):.3f})",
    ]


@pytest.mark.filterwarnings("error")
def test_many_classes_with_awkward_names_are_drawn_and_no_post_is_lost():
    classes = [r"$\bad$", "__label__x", "侮辱", "x" * 300, *map(str, range(30))]
    gold = [*classes, *classes[:4]]
    figures = prediction_plots(gold, gold, classes, probabilities=np.full((38, 34), 1 / 34))
    assert sum(int(text.get_text()) for text in figures["confusion"].axes[0].texts) == 38
    assert figures["calibration"].legends[0].texts[1].get_text() == "__label__x"
    assert all(render(figure, "pdf").startswith(b"%PDF") for figure in figures.values())


def test_plots_have_no_type_3_fonts_and_leave_the_users_style_alone():
    before = matplotlib.rcParams["font.size"]
    scores = pd.DataFrame({"method": ["hs"], "macro_f1": 0.8, "low": 0.7, "high": 0.9})
    pdf = render(plots.scores(scores), "pdf")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert matplotlib.rcParams["font.size"] == before
