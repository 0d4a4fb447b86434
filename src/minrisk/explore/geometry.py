"""Grids of scores for a live view: along a line, over a plane, and along Fisher's direction."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.regions import Region
from minrisk.decision.scores import Scores
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner
from minrisk.methods.fisher import FisherMethod
from minrisk.methods.registry import method_named
from minrisk.numerics import Array
from minrisk.numerics.logs import log_sum_exp
from minrisk.study.summaries import named_regions

_PLANE_POINTS = 80
_BINS = 30
_MOST_SHOWN = 400


def shown_of(n: int) -> Array:
    """Which of `n` rows are drawn."""
    return np.sort(np.random.default_rng(1).permutation(n)[:_MOST_SHOWN])


def _span(values: Array, margin: float) -> tuple[float, float]:
    """A range around the values with round ends."""
    low, high = np.nanquantile(values, [0, 1] if len(values) < 1_000 else [0.001, 0.999])
    reach = (high - low) or abs(low) or 1.0
    unit = 10 ** np.floor(np.log10(reach / 4))
    ends = np.floor((low - margin * reach) / unit), np.ceil((high + margin * reach) / unit)
    return float(f"{ends[0] * unit:.12g}"), float(f"{ends[1] * unit:.12g}")


class Line:
    """One feature: scores on a grid, and the class densities if the source has them."""

    def __init__(self, model: BayesModel, X: Array) -> None:
        self.name = model.features[0]
        draws = np.linspace(0.01, 0.99, 60)[:, None]
        densities = model.source.densities
        bulk = [each.from_uniform(draws.repeat(each.draws, axis=1))[:, 0] for each in densities]
        bulk = bulk or [np.nanquantile(X if len(X) else model.source.landmarks(), draws[:, 0])]
        self.bulk = model.log_likelihood(np.concatenate(bulk)).T
        self.limits = _span(np.concatenate([*bulk, X[:, 0]]), 0.05)
        # Points from each class's own bulk keep a narrow density from falling between the rest.
        self.x = np.union1d(np.linspace(*self.limits, 140), np.concatenate([b[::2] for b in bulk]))
        self.densities = np.exp(model.log_likelihood(self.x).T) if densities else None
        self.scores = model.scores(self.x)

    def regions(self, policy: Policy) -> list[Region]:
        """The decision intervals, as far as the grid shows them."""
        chosen = self.scores.choose(policy)
        ends = np.flatnonzero(np.diff(chosen))
        edges = [-np.inf, *((self.x[ends] + self.x[ends + 1]) / 2).tolist(), np.inf]
        return named_regions(map(Region, edges, edges[1:], policy.names[chosen[[*ends, -1]]]))


@dataclass(frozen=True)
class Plane:
    """Two numeric features. `whole` says that the model has no others.

    `bayes` and `fisher` score a grid on the `axes`, and `scores` the `points`, whose `truth` is -1
    where they have no label.
    """

    names: tuple[str, ...]
    limits: list[tuple[float, float]]
    axes: list[Array]
    whole: bool
    points: Array
    truth: Array
    scores: Scores
    bayes: Scores
    fisher: Scores | None

    @classmethod
    def of(cls, model: BayesModel, sample: Sample | None, rows: Array) -> Self | None:
        """The model on the first two features that vary, fitted again if it has more."""
        whole, fisher = model.schema.size == len(model.schema.numeric) == 2, None
        if sample:
            X, numeric = sample.X.array(), sample.schema.numeric
            varying = (j for j in numeric if np.fmin.reduce(X[:, j]) < np.fmax.reduce(X[:, j]))
            if len(columns := list(islice(varying, 2))) < 2:
                return None
            pair, shown = sample.select(columns), shown_of(len(X))
            X, rows, truth = X[:, columns], X[shown][:, columns], sample.y.codes[shown]
            if not whole and (training := model.training):
                method = method_named(training.density, **training.options)
                model = Learner(method).fit(pair, sketch=False)
            fisher = Learner(FisherMethod()).fit(pair, sketch=False)
        elif whole and model.source.densities:
            X, truth = (
                np.vstack([model.with_priors("equal").sample(500)[0], rows]),
                np.full(len(rows), -1),
            )
        else:
            return None
        limits = [_span(column, 0.05) for column in X.T]
        axes = [np.linspace(*ends, _PLANE_POINTS) for ends in limits]
        grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
        scored = model.scores(rows), model.scores(grid), fisher.scores(grid) if fisher else None
        return cls(model.features, limits, axes, whole, rows, truth, *scored)

    def outlines(self, scores: Scores, policy: Policy, *, filled: bool) -> list[list[Any]]:
        """For each action, the polygons that it fills or the lines around them."""
        from contourpy import contour_generator

        joint, outlines = np.maximum(scores.logs + policy.log_priors, -1e4), []
        # In logs the margin is smooth, so a coarse grid still gives a smooth boundary.
        with np.errstate(divide="ignore"):
            risks = np.array([log_sum_exp(joint + np.log(-gain)[:, None]) for gain in policy.gains])
        for a, risk in enumerate(risks := np.maximum(risks, -2e4)):
            margin = (np.delete(risks, a, axis=0).min(axis=0) - risk).reshape(_PLANE_POINTS, -1)
            contours: Any = contour_generator(self.axes[0], self.axes[1], margin)
            if filled:
                # Going back to the start after each ring lets one polygon have holes.
                shapes = [
                    np.concatenate(
                        [np.vstack([ring, points[:1]]) for ring in np.split(points, cuts[1:-1])]
                    )
                    for points, cuts in zip(*contours.filled(0, 1e9), strict=True)
                ]
            else:
                shapes = list(contours.lines(0))
            outlines.append([np.asarray(shape).tolist() for shape in shapes])
        return outlines


class Projection:
    """The histogram of each class along Fisher's first direction."""

    def __init__(self, sample: Sample) -> None:
        fisher = FisherMethod().discriminant(FisherMethod().statistics(sample))
        self.model, y = fisher.projected_model, fisher.project(sample.X)[:, 0]
        self.limits = _span(y, 0.03)
        self.edges = np.linspace(*self.limits, _BINS + 1)
        self.counts = [
            np.histogram(y[sample.y.codes == k], self.edges)[0] for k in range(len(sample.classes))
        ]

    def regions(self, policy: Policy) -> list[Region]:
        """Fisher's intervals, if one direction is all that it has."""
        model = BayesModel.of(self.model.source, self.model.schema, policy)
        return named_regions(model.regions()) if model.schema.on_a_line else []
