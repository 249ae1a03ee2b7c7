import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold

from offenseval import OffenseClassifier
from offenseval.folds import draw_folds, make_folds, repeat_groups
from offenseval.study.holdout import choose_holdout
from offenseval.study.options import StudyOptions

WORDLESS = ["@jo " + "?" * count for count in range(1, 21)]
POSTS = pd.DataFrame(
    {"text": [*WORDLESS, *WORDLESS, *(f"post {'x' * n}y z{n}" for n in range(20))]}
).assign(label=["OFF", "NOT"] * 30)


def test_posts_with_no_repeats_get_scikit_learns_folds():
    labels = np.random.default_rng(0).choice(["a", "b", "c"], 90)
    drawn = draw_folds(np.arange(90), labels, 4, seed=3)
    splits = StratifiedKFold(4, shuffle=True, random_state=3).split(labels, labels)
    assert [set(drawn[test]) for _, test in splits] == [{0}, {1}, {2}, {3}]


def test_wordless_posts_share_a_fold_with_their_repeats_and_not_with_each_other(
    tmp_path, monkeypatch
):
    compared = sum(np.isin(POSTS.index, f.test) * (f.number - 1) for f in make_folds(POSTS, 5))
    assert compared[:20].tolist() == compared[20:40].tolist()
    assert set(compared[:20]) == set(range(5))

    POSTS.to_csv(tmp_path / "posts.csv", index=False)
    studied = choose_holdout(StudyOptions(train=tmp_path / "posts.csv"), "A", folds=5).scored[
        "fold"
    ]
    assert studied.tolist() == compared.tolist()

    seen = []
    monkeypatch.setattr(StratifiedKFold, "split", recording(StratifiedKFold.split, seen))
    OffenseClassifier(["chars"], C=1, balanced=False).fit(POSTS["text"], POSTS["label"])
    assert seen == [40]


def recording(split, sizes):
    return lambda self, posts, labels: sizes.append(len(posts)) or split(self, posts, labels)


def test_a_posts_repeats_share_its_fold_even_when_they_are_not_scored():
    groups, scored = repeat_groups([*"abcdaz"]), np.array([True] * 4 + [False] * 2)
    folds = draw_folds(groups, [0, 0, 1, 1, 0, 0], 2, 0, scored)
    assert sorted(folds[:2]) == sorted(folds[2:4]) == [0, 1]
    assert folds[4:].tolist() == [folds[0], -1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("labels", "count"), [("ab", 1), ("aaab", 3), ("aaaaaaab", 5)])
def test_a_few_posts_get_as_many_folds_as_they_can_fill_with_any_seed(labels, count):
    assert set(draw_folds(np.arange(len(labels)), [*labels], 5, 10**20)) == set(range(count))
