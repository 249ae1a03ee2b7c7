"""Turn cells as people type them into labels and confidences."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from offenseval.data.formats.stream import place
from offenseval.data.tasks import Task, task_of
from offenseval_features.exceptions import InputError

MAX_CLASSES = 100  # a model holds a number for each word and class
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NEGATIVE = re.compile(
    r"0|-1|false|no|n|tin|ok|okay|fine|safe|clean|good|normal|neutral|neither|benign|harmless|ham"
    r"|civil|acceptable|appropriate|inoffensive|allow(ed)?|approved?|keep|pass|accept(ed)?"
    r"|(not|non|no[ _-]).*"
)
_POSITIVE = re.compile(
    r"1|true|yes|y|off|unt|spam|bad|hide|hidden|ban(ned)?|unsafe|inappropriate|harmful"
    r"|(offens|toxic|abus|hate|rude|insult|harass|flag|remov|delet|reject|block).*"
)


def label_key(label: object) -> str:
    """Return a key that is the same for spellings such as ` off` and `OFF`, or `1.0` and `1`."""
    return _tidy(str(label)).casefold()


def polarity(label: object) -> int:
    """Return 1 if a label's name says that a post is offensive, -1 if it says not, and else 0."""
    key = label_key(label)
    return bool(_POSITIVE.fullmatch(key)) - bool(_NEGATIVE.fullmatch(key))


def _tidy(label: str) -> str:
    label = " ".join(unicodedata.normalize("NFKC", label).replace("\u200b", "").split())
    return re.sub(r"^(-?\d+)[.,]0+$|(?<=[^\W\d]{2})\.$", r"\1", label)


class RatingsError(InputError):
    """A column of labels holds ratings, which must be cut at a threshold to become classes."""

    column: str


class Spellings:
    """Give each class one spelling through all the chunks of a file."""

    def __init__(self, source: str, task: Task | None) -> None:
        self._source = source
        self._task = task
        self._known = {label_key(label): label for label in task.labels} if task else {}

    def unify(self, cells: "pd.Series[str]") -> "pd.Series[str]":
        """Return the label of each cell, and "" where there is none."""
        codes, found = cells.array.factorize()
        if not any(cell.strip().isalpha() for cell in found):  # most labels are plainly words
            self._refuse_ratings(cells, pd.Index(found))
        if len(found) > 100 * MAX_CLASSES:
            raise self._too_many(cells)
        spellings = [_tidy(cell) for cell in found]
        # OLID writes NULL where a task does not apply. Elsewhere it may be a class.
        if self._task or str(cells.name).lower().startswith("subtask"):
            spellings = ["" if label.upper() == "NULL" else label for label in spellings]
        if task_of([*filter(None, spellings), *self._known]):
            spellings = [label.upper() for label in spellings]
        if not self._task:
            counts: Counter[str] = Counter()
            for label, count in zip(spellings, np.bincount(codes), strict=True):
                counts[label] += count
            for label in filter(None, dict(counts.most_common())):
                self._known.setdefault(label_key(label), label)
        if len(self._known) > MAX_CLASSES:
            raise self._too_many(cells)
        for code, label in enumerate(spellings):
            if label and self._task and label_key(label) not in self._known:
                other, line = task_of([label]), cells.index[codes == code][0]
                whose = f"belongs to task {other.name}" if other else "is unknown"
                raise InputError(
                    f"{place(self._source, line)}: the label {label[:40]!r} {whose}. Task "
                    f"{self._task.name} takes {', '.join(self._task.labels)}. Correct the label, "
                    "or choose another --task."
                )
        labels = pd.array([self._known.get(label_key(label), "") for label in spellings], "str")
        return pd.Series(labels.take(codes), cells.index, copy=False)

    def _refuse_ratings(self, cells: "pd.Series[str]", found: "pd.Index[str]") -> None:
        values = found[found.str.strip() != ""]
        numbers = as_numbers(values)
        if np.isnan(numbers).any() or not ((numbers % 1).any() or len(values) > MAX_CLASSES):
            return
        fractions = values[numbers % 1 != 0]
        held = f"over {MAX_CLASSES} different numbers"
        if len(fractions):
            held = f"numbers such as {fractions[0]}"
        error = RatingsError(
            f"{self._source}: column {cells.name!r} holds {held}, which are ratings and not "
            "classes. `train` cuts them at --threshold, and the studies do if the column is called "
            "average. Or name another column with --label-column."
        )
        error.column = str(cells.name)
        raise error

    def _too_many(self, cells: "pd.Series[str]") -> InputError:
        return InputError(
            f"{self._source}: column {cells.name!r} has over {MAX_CLASSES:,} different values, "
            "the limit on classes. Name the column of labels with --label-column."
        )


def as_numbers(cells: "pd.Series[str] | pd.Index[str]") -> NDArray[np.float64]:
    """Return cells as numbers, or else NaN. A decimal comma and a percent sign are read."""
    strings = pc.replace_substring(pc.utf8_trim_whitespace(pa.array(cells)), ",", ".")
    strings = pc.replace_substring_regex(strings, r"[\s\pZ]*%$", "e-2")
    strings = pc.if_else(pc.match_substring_regex(strings, _NUMBER), strings, None)
    return np.asarray(pc.cast(strings, pa.float64()).to_numpy(zero_copy_only=False))


def confidences(cells: "pd.Series[str]", source: str) -> NDArray[np.float64]:
    """Return cells as numbers from 0 to 1, and NaN where they are blank or NULL."""
    try:
        values = np.asarray(pc.cast(pa.array(cells), pa.float64()).to_numpy(zero_copy_only=False))
        blank = np.zeros(len(cells), bool)
    except pa.ArrowInvalid:
        values = as_numbers(cells)
        blank = cells.str.strip().str.upper().isin(["", "NULL"]).to_numpy()
    wrong = ~((values >= 0) & (values <= 1) | blank)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"{place(source, cells.index[row])}: {cells.name} is {cells.iloc[row][:40]!r}, and a "
            "confidence must be a number from 0 to 1. Correct it or remove the row."
        )
    return values


def require_confidences(posts: pd.DataFrame, names: Sequence[str], source: str) -> None:
    """Refuse posts that lack a number in one of these columns."""
    for name in names:
        missing = np.isnan(posts[name].to_numpy())
        if missing.any():
            raise InputError(
                f"{place(source, posts.index[missing][0])}: {name} is empty. Give a number "
                "from 0 to 1, or remove the row."
            )
