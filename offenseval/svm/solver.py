"""A Newton solver for LinearSVC's objective, which reuses its work from one fit to the next.

It minimises |w|²/2 + C Σ weight · max(0, 1 − y·score)², with the intercept among the penalised
weights as in liblinear, and one class against the rest where there are more than two. The Hessian
of the narrow groups is factorised. Where there are wide groups too, or so many rows that it comes
from a sample, that factor preconditions conjugate gradients, so the solution is still that of all.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from offenseval.svm import store
from offenseval.svm.arrays import Floats, Labels, Mask
from offenseval.svm.design import Design
from offenseval.svm.gram import Gram
from offenseval_features.exceptions import InputError
from offenseval_features.workers import one_blas_thread

NARROW_COLUMNS = 2_500
TOLERANCE = 1e-7  # stop when a step gains less than this share of the objective
MAX_STEPS = 200
MAX_DRIFT = 0.02  # a factorisation is reused until this share of the margin's rows changes
CG_TOLERANCE = 0.1
MAX_CG_STEPS = 250
DIAGONAL_SHARE = 0.1  # of the wide groups' diagonal in the preconditioner
# Words can cancel what a vector group does, so beside them the narrow groups add far less curvature
# than alone. With this share of their Hessian, large fits take a third of the steps.
NARROW_SHARE = 0.03


@dataclass(frozen=True)
class Fit:
    """A linear model. With two classes it has one score, which is positive for the second."""

    classes: Labels
    coef: dict[str, Floats]  # for each group, columns × scores
    intercept: Floats

    def decide(self, design: Design) -> Floats:
        """Return the scores: a vector with two classes, and posts × classes with more."""
        scores = [
            design.multiply({name: block[:, score] for name, block in self.coef.items()}) + bias
            for score, bias in enumerate(self.intercept)
        ]
        return scores[0] if len(scores) == 1 else np.column_stack(scores)

    def predict(self, design: Design) -> Labels:
        """Return the labels."""
        scores = self.decide(design)
        places = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)
        labels: Labels = self.classes[places]
        return labels


@dataclass
class _WarmStart:
    """What the last fit of one score leaves for the next."""

    coef: dict[str, Floats] = field(default_factory=dict)
    intercept: float = 0.0
    gram: Gram | None = None


class Solver:
    """Fits on one design. Each starts from the last, so similar fits in a row are quick."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self._warm_starts: dict[int, _WarmStart] = {}

    def fit(
        self,
        labels: ArrayLike,
        *,
        groups: Sequence[str] | None = None,
        weights: ArrayLike | None = None,
        C: float = 1.0,
        scales: Mapping[str, Any] | None = None,
        tolerance: float = TOLERANCE,
    ) -> Fit:
        """Return the linear model that minimises the objective.

        Parameters
        ----------
        labels, weights : one for each post. A weight of 0 leaves a post out.
        groups : the feature groups to use. By default, all.
        C : the weight of the loss against the penalty, as in `LinearSVC`.
        scales : fit as if a group's columns were multiplied by one number, or by one each.
        tolerance : stop when a step gains less than this share of the objective.
        """
        labels = np.asarray(labels)
        row_weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
        if not len(labels) == len(row_weights) == len(self.design):
            raise InputError(f"Got {len(labels):,} labels for {len(self.design):,} posts.")
        present = labels[row_weights > 0]
        classes = np.unique(pd.unique(present) if present.dtype == object else present)
        if len(classes) < 2:
            raise InputError(f"Training needs two classes or more, and got {classes.tolist()}.")
        names = [name for name in self.design.widths if groups is None or name in groups]
        problem = _Problem(self.design, names, C, row_weights, scales or {})
        with one_blas_thread:  # so that the result is the same on any number of cores
            solutions = [
                problem.solve(
                    labels == label, self._warm_starts.setdefault(at, _WarmStart()), tolerance
                )
                for at, label in enumerate(classes[1:] if len(classes) == 2 else classes)
            ]
        solution = np.column_stack(solutions)
        coef = problem.split(solution)
        return Fit(classes, {name: coef[name] for name in names}, solution[problem.bias])


class _Problem:
    """One objective. Its variables are the narrow groups, the intercept, then the wide groups."""

    def __init__(
        self, design: Design, names: list[str], C: float, weights: Floats, scales: Mapping[str, Any]
    ) -> None:
        self.design, self.names, self.C, self.weights = design, names, C, weights
        # Words and n-grams count as wide however few they are: their products cost next to nothing.
        counted = [n for n in names if n in design.bases and issparse(design.bases[n].features)]
        by_width = sorted((n for n in names if n not in counted), key=design.widths.__getitem__)
        totals = np.cumsum([design.widths[name] for name in by_width])
        self.wide = [n for n, total in zip(by_width, totals, strict=True) if total > NARROW_COLUMNS]
        self.wide += counted
        self.narrow = [name for name in names if name not in self.wide]
        self.bias = sum(design.widths[name] for name in self.narrow)
        self.places, start = {}, 0
        for name in self.narrow + self.wide:
            start += name in self.wide[:1]
            self.places[name] = slice(start, start + design.widths[name])
            start += design.widths[name]
        self.size = sum(design.widths[name] for name in names) + 1
        self.penalties = self.join({name: np.power(scales.get(name, 1), -2.0) for name in names}, 1)

    def split(self, variables: Floats) -> dict[str, Floats]:
        return {name: variables[place] for name, place in self.places.items()}

    def join(self, parts: Mapping[str, Any], intercept: float) -> Floats:
        variables = np.zeros(self.size)
        for name, place in self.places.items():
            variables[place] = parts.get(name, 0)
        variables[self.bias] = intercept
        return variables

    def multiply(self, variables: Floats, where: Mask) -> Floats:
        """Return the scores of the rows `where`. The others' are the intercept alone."""
        products = self.design.multiply(self.split(variables), where)
        products += variables[self.bias]
        return products

    def correlate(self, values: Floats) -> Floats:
        return self.join(self.design.correlate(values, self.names), values.sum())

    def solve(self, positive: Mask, start: _WarmStart, tolerance: float) -> Floats:
        """Descend from the last fit. If the design is in the cache, its fits are kept there too."""
        variables, name = self.join(start.coef, start.intercept), None
        if self.design.name is not None:
            problem = self.names, float(self.C), self.weights, self.penalties, positive, tolerance
            name = store.digest(self.design.name, *problem)
        if name and (saved := store.read("fits", name)):
            variables = saved[0]["variables"].copy()
        else:
            self._descend(variables, positive, start, tolerance)
            if name:
                store.write("fits", name, {"variables": variables})
        start.coef, start.intercept = self.split(variables), variables[self.bias]
        return variables

    def _descend(
        self, variables: Floats, positive: Mask, start: _WarmStart, tolerance: float
    ) -> None:
        """Move `variables` to the minimum."""
        if start.gram is None or not set(self.narrow) <= set(start.gram.names):
            start.gram = Gram(self.design, self.narrow)
        signs, counted = np.where(positive, np.int8(1), np.int8(-1)), self.weights > 0
        slack = 1 - signs * self.multiply(variables, counted)
        precondition = None
        for _ in range(MAX_STEPS):
            curvature = self.weights * (slack > 0)
            weighted_slack = curvature * slack
            objective = variables @ (self.penalties * variables) / 2 + self.C * (
                weighted_slack @ slack
            )
            weighted_slack *= signs
            gradient = self.penalties * variables - 2 * self.C * self.correlate(weighted_slack)
            if precondition is None or start.gram.drift(curvature) > MAX_DRIFT:
                start.gram.update(curvature)
                precondition = self._preconditioner(start.gram, curvature)
            if self.wide or not start.gram.exact:
                direction = self._conjugate_gradients(gradient, curvature, precondition)
            else:
                direction = precondition(-gradient)
            change = signs * self.multiply(direction, counted)
            length = self._line_search(variables, direction, slack, change)
            variables += length * direction
            slack -= length * change
            if -(gradient @ direction) / 2 <= tolerance * objective:
                return

    def _preconditioner(self, gram: Gram, curvature: Floats) -> Callable[[Floats], Floats]:
        edge = self.bias + 1
        share = NARROW_SHARE if self.wide else 1
        inverse = gram.inverse(self.narrow, share * 2 * self.C, self.penalties[:edge])
        if not self.wide:
            return inverse
        squares = self.join(self.design.correlate(curvature, self.wide, squared=True), 0)
        diagonal = (self.penalties + DIAGONAL_SHARE * 2 * self.C * squares)[edge:]
        return lambda target: np.append(inverse(target[:edge]), target[edge:] / diagonal)

    def _conjugate_gradients(
        self, gradient: Floats, curvature: Floats, precondition: Callable[[Floats], Floats]
    ) -> Floats:
        """Solve Hessian @ direction = −gradient, roughly."""
        direction, residual = np.zeros(self.size), -gradient
        search, inside = precondition(residual), curvature > 0
        error = first_error = residual @ search
        for _ in range(MAX_CG_STEPS):
            if error <= CG_TOLERANCE**2 * first_error:
                break
            along = self.multiply(search, inside)
            along *= curvature
            product = 2 * self.C * self.correlate(along) + self.penalties * search
            length = error / (search @ product)
            direction += length * search
            residual -= length * product
            preconditioned = precondition(residual)
            error, previous = residual @ preconditioned, error
            search = preconditioned + error / previous * search
        return direction

    def _line_search(
        self, variables: Floats, direction: Floats, slack: Floats, change: Floats
    ) -> float:
        """Minimise along `direction`, where the objective is quadratic in pieces."""
        penalised = self.penalties * direction
        slope, second = variables @ penalised, direction @ penalised
        if second == 0:
            return 0.0
        weighted = 2 * self.C * self.weights * change
        length, low, high = 1.0, 0.0, np.inf
        for _ in range(30):
            left = slack - length * change
            inside = weighted * (left > 0)
            derivative = slope + length * second - inside @ left
            step = derivative / (second + inside @ change)
            if abs(step) < 1e-3 * length:
                break
            low, high = (low, length) if derivative > 0 else (length, high)
            length = length - step if low < length - step < high else (low + high) / 2
        return length
