"""One output of a model: its labels, its calibration and its decision threshold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from offenseval.model.scorer import Floats, Indices, numbers, require
from offenseval_features.forks import cached_property

MAIN = "label"  # the name of a model's only head
NOT_APPLICABLE = -1  # in place of a label's number
_ONE, _LARGEST_POWER = np.array(1.0), np.array(700.0)  # numpy is slower with Python's numbers


class Condition(NamedTuple):
    """A head applies only to the posts that another, `head`, gives this `label`."""

    head: str
    label: Any


@dataclass(frozen=True, eq=False)
class Head:
    """A set of labels, and the columns of a model's logits that choose among them.

    Parameters
    ----------
    name : such as `label`, `type` or `threat`.
    labels : the classes, sorted.
    positive : with two labels, the place of the one whose log-odds is the single logit. With more
        labels it is None, and each has a logit.
    bias : each logit before any scorer adds to it.
    offsets : subtracted from the logits before deciding. With two labels, that is the decision
        threshold as log-odds.
    start : the first of the head's columns.
    condition : the posts that it applies to, if not all. The other head has earlier columns.
    attribute : whether it is one way for a post to get the first head's positive label. It is then
        never likelier than that label, and is reported only on request, as a probability.
    deny : words and phrases that give a post the positive label.
    hidden : whether it only feeds other heads, and is never reported.
    card : how the head was trained, and its scores.
    """

    name: str
    labels: NDArray[Any]
    positive: int | None
    bias: Floats
    offsets: Floats
    start: int = 0
    condition: Condition | None = None
    attribute: bool = False
    deny: tuple[str, ...] = field(default=(), repr=False)
    card: dict[str, Any] = field(default_factory=dict, repr=False)
    hidden: bool = False

    @cached_property
    def columns(self) -> slice:
        """The head's columns among the model's."""
        return slice(self.start, self.start + len(self.bias))

    @property
    def threshold(self) -> float | None:
        """With two labels, the probability above which a post gets the positive one."""
        return None if self.positive is None else float(sigmoid(self.offsets)[0])

    def choose(self, logits: Floats) -> Indices:
        """Return the place of each post's label, from the head's own columns of logits."""
        if self.positive is None:
            return np.asarray((logits - self.offsets).argmax(axis=1))
        return self.gives(logits, 1).astype(np.intp)

    def gives(self, logits: Floats, place: int) -> NDArray[np.bool_]:
        """Say which posts get the label at this place. A row of NaN gets none."""
        if self.positive is None:
            return np.asarray(self.decide(logits) == place)
        own = logits[:, 0]
        return own > self.offsets if place == self.positive else own <= self.offsets

    def scores(self, logits: Floats) -> Floats:
        """Return scores as scikit-learn has them: a single one is positive for the second label."""
        scores = logits - self.offsets
        return scores if self.positive is None else scores[:, 0] * (2 * self.positive - 1)

    def decide(self, logits: Floats) -> Indices:
        """Do as `choose` does, but give a row of NaN the place `NOT_APPLICABLE`."""
        chosen = self.choose(logits)
        chosen[np.isnan(logits[:, 0])] = NOT_APPLICABLE
        return chosen

    def judge(self, logits: Floats) -> tuple[Indices, Floats]:
        """Return the place of each post's label, and one probability for each post.

        It is that of the positive label if there are two, and else that of the label given. A row
        of NaN, where the head does not apply, gives `NOT_APPLICABLE` and NaN.
        """
        chosen = self.decide(logits)
        if self.positive is None:
            return chosen, probabilities(logits, None)[np.arange(len(chosen)), chosen]
        return chosen, sigmoid(logits[:, 0])

    def named(self, chosen: Indices) -> NDArray[Any]:
        """Return the labels at these places as Python objects, with None for `NOT_APPLICABLE`."""
        return self._labels_and_none[chosen]

    @cached_property
    def _labels_and_none(self) -> NDArray[np.object_]:
        return np.array([*self.labels.tolist(), None], object)

    def export(self) -> dict[str, Any]:
        """Return the head as JSON values."""
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return values | {name: values[name].tolist() for name in ("labels", "bias", "offsets")}

    @classmethod
    def restore(cls, values: Mapping[str, Any]) -> Self:
        """Undo `export`, and check the result."""
        labels, positive = np.array(values["labels"]), values["positive"]
        require(labels.ndim == 1 and len(labels) >= 2, "a head's labels are wrong")
        width = 1 if len(labels) == 2 else len(labels)
        require(positive in ((0, 1) if width == 1 else (None,)), "a positive label is wrong")
        require(width == 1 or not values["deny"], "a head of several classes denies words")
        arrays = {name: np.array(values[name], np.float64) for name in ("bias", "offsets")}
        return cls(
            str(values["name"]),
            labels,
            None if positive is None else int(positive),
            numbers(arrays, "bias", width),
            numbers(arrays, "offsets", width),
            int(values["start"]),
            Condition(*values["condition"]) if values["condition"] else None,
            bool(values["attribute"]),
            tuple(map(str, values["deny"])),
            dict(values["card"]),
            bool(values.get("hidden")),
        )


def probabilities(logits: Floats, positive: int | None) -> Floats:
    """Return each class's probability, from one logit for the positive class or one for each."""
    if positive is not None:
        return sigmoid(logits * np.array([-1.0, 1.0] if positive else [1.0, -1.0]))
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def sigmoid(logits: Floats) -> Floats:
    """Turn log-odds into probabilities."""
    chances: Floats = _ONE / (_ONE + np.exp(np.minimum(-logits, _LARGEST_POWER)))
    return chances
