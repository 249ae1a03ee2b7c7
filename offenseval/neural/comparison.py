"""The tables that compare methods' results, in the forms of the paper's Tables 1 to 5."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ttest_rel

from offenseval.metrics import interval, macro_f1, per_class
from offenseval.neural.cross_validation import FoldResult, recipe_groups
from offenseval.report.mistakes import Span, find_mistakes, with_shares
from offenseval.seeds import describe_seeds, with_spread
from offenseval.training.context_group import CAUTION

FIGURES = ["precision", "recall", "f1"]
BLOCKS = 10  # the parts of a single test set that a t-test pairs


@dataclass(frozen=True, eq=False)
class Comparison:
    """Methods' results on the same `posts`. Figures are means over the folds that a method ran."""

    posts: pd.DataFrame
    results: Sequence[FoldResult]
    seed: int = 0
    repeats: Sequence["Comparison"] = ()  # the same comparison with further seeds

    @property
    def methods(self) -> list[str]:
        """The methods, in the order of their first results."""
        return list(dict.fromkeys(result.method for result in self.results))

    @property
    def labels(self) -> list[str]:
        """The labels, in the order of the columns of `probabilities`."""
        return sorted(self.posts["label"].unique())

    @property
    def cautions(self) -> list[str]:
        """A caution, if a recipe has a group that may have learnt from the posts."""
        return [CAUTION] * any("context" in (recipe_groups(name) or ()) for name in self.methods)

    @property
    def notes(self) -> list[str]:
        """What to say below the scores."""
        return describe_seeds(self.seed, 1 + len(self.repeats)) + self.cautions

    def tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables by name. Corrections are those of the last method over the first."""
        scores = [own.scores() for own in (self, *self.repeats)]
        return {
            "scores": with_spread(scores, ["method"], ["macro_f1"]),
            "classes": self.classes(),
            "tests": self.tests(),
            "corrections": self.corrections(self.methods[0], self.methods[-1]),
        }

    def scores(self) -> pd.DataFrame:
        """Return each method's macro figures, and the CPU seconds that it takes to train once."""
        means = self.classes().groupby("method")[FIGURES].mean()
        rows = []
        for method in self.methods:
            results, (precision, recall, f1) = self._of(method), means.loc[method].to_numpy()
            answered = self.answers(method)
            pooled = interval(answered["label"], answered["predicted"], self.seed)
            rows.append(
                {
                    "method": method,
                    "folds": len(results),
                    "precision": precision,
                    "recall": recall,
                    "macro_f1": f1,
                    "low": max(0.0, f1 - (pooled.value - pooled.low)),
                    "high": min(1.0, f1 + (pooled.high - pooled.value)),
                    "seconds": np.mean([result.seconds for result in results]),
                    "search_seconds": results[0].search_seconds,
                }
            )
        return pd.DataFrame(rows)

    def classes(self) -> pd.DataFrame:
        """Return each method's precision, recall and F1 on each class."""
        tables = [
            per_class(self._gold(result), result.predicted).assign(method=result.method)
            for result in self.results
        ]
        means = pd.concat(tables).groupby(["method", "label"], sort=False)[FIGURES].mean()
        return means.reset_index()

    def tests(self) -> pd.DataFrame:
        """Return a two-sided paired t-test of macro-F1 for each pair of methods.

        It pairs the folds that both ran or, where that is only one, ten parts of its test posts.
        """
        rows = []
        for base, method in combinations(self.methods, 2):
            others = {result.fold.number: result for result in self._of(base)}
            pairs = [
                (t, others[t.fold.number]) for t in self._of(method) if t.fold.number in others
            ]
            scores = np.array(
                [
                    [macro_f1(self._gold(result)[part], result.predicted[part]) for result in pair]
                    for pair in pairs
                    for part in _parts(self._gold(pair[0]), BLOCKS if len(pairs) == 1 else 1)
                ]
            )
            differences = scores[:, 0] - scores[:, 1]
            # With no spread among the differences, t is undefined.
            t, p = ttest_rel(*scores.T) if np.ptp(differences) > 1e-12 else (np.nan, np.nan)
            rows.append((method, base, len(scores), differences.mean(), t, p))
        return pd.DataFrame(rows, columns=["method", "base", "pairs", "difference", "t", "p"])

    def answers(self, method: str) -> pd.DataFrame:
        """Return the posts that `method` was tested on, with its `predicted` label for each."""
        results = self._of(method)
        tested = self.posts.iloc[np.concatenate([result.fold.test for result in results])]
        return tested.assign(predicted=np.concatenate([result.predicted for result in results]))

    def probabilities(self, method: str) -> NDArray[np.float64]:
        """Return the probabilities behind `answers`."""
        return np.concatenate([result.probabilities for result in self._of(method)])

    def mistakes(self, method: str) -> pd.DataFrame:
        """Return a method's mistakes, surest first. The surest of each fold have words' shares."""
        answers = self.answers(method)
        own = range(len(answers)), answers["predicted"].map(self.labels.index)
        table = find_mistakes(
            answers, answers["predicted"], confidence=self.probabilities(method)[own]
        )
        table.index = answers.index[table.index]
        spans = defaultdict(list)
        for post, start, end, share in np.concatenate([t.shares for t in self._of(method)]):
            spans[self.posts.index[int(post)]].append(Span(int(start), int(end), float(share)))
        return with_shares(table, spans).reset_index(drop=True)

    def corrections(self, base: str, method: str) -> pd.DataFrame:
        """Return the posts that `method` corrects over `base`, then those that it breaks."""
        before = self.answers(base)["predicted"].rename("base")
        both = self.answers(method).join(before, how="inner").rename(columns={"label": "gold"})
        both = both.sort_index()
        was_right, is_right = both["base"] == both["gold"], both["predicted"] == both["gold"]
        changed = [
            both[is_right & ~was_right].assign(change="corrected"),
            both[was_right & ~is_right].assign(change="broken"),
        ]
        columns = ["change", "id", "gold", "base", "predicted", "text"]
        return pd.concat(changed, ignore_index=True)[columns]

    def _of(self, method: str) -> list[FoldResult]:
        return [result for result in self.results if result.method == method]

    def _gold(self, result: FoldResult) -> NDArray[np.object_]:
        return self.posts["label"].iloc[result.fold.test].to_numpy(dtype=object)


def _parts(gold: NDArray[np.object_], count: int) -> list[NDArray[np.intp]]:
    """Divide the posts into parts that have the same mix of labels."""
    order = np.argsort(gold, kind="stable")
    return [order[start::count] for start in range(min(count, len(order)))]
