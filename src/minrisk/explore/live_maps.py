"""Grids of scores for a live view: along a line, over a plane, and along Fisher's direction."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.inputs.labels import Label, label_text
from minrisk.inputs.sample import Sample
from minrisk.methods.base import Learner
from minrisk.numerics import Array
from minrisk.numerics.logs import log_sum_exp, softmax

_PLANE_POINTS = 80
_BINS = 30


def _span(values: Array, margin: float) -> tuple[float, float]:
    """A range around the values with round ends."""
    low, high = np.nanquantile(values, [0, 1] if len(values) < 1_000 else [0.001, 0.999])
    reach = (high - low) or abs(low) or 1.0
    unit = 10 ** np.floor(np.log10(reach / 4))
    ends = np.floor((low - margin * reach) / unit), np.ceil((high + margin * reach) / unit)
    return float(f"{ends[0] * unit:.12g}"), float(f"{ends[1] * unit:.12g}")


class Line:
    """One feature: densities on a grid."""

    def __init__(self, model: BayesModel, X: Array) -> None:
        self.name = model.features[0]
        draws = np.linspace(0.01, 0.99, 60)[:, None]
        bulk = [
            part.from_uniform(np.repeat(draws, part.draws, axis=1))[:, 0] for part in model.parts
        ]
        self.bulk = model.log_likelihood(np.concatenate(bulk)).T
        self.limits = _span(np.concatenate([*bulk, X[:, 0]]), 0.05)
        # Points from each class's own bulk keep a narrow density from falling between the rest.
        self.x = np.union1d(np.linspace(*self.limits, 140), np.concatenate([b[::2] for b in bulk]))
        self.densities = np.exp(model.log_likelihood(self.x).T)
        self.scores = model.log_joint(self.x).T

    def log_ratios(self, k: int) -> Array:
        """Two classes: the log likelihood ratio of class `k` at typical points of both."""
        return self.bulk[k] - self.bulk[1 - k]

    def frame(self, policy: Policy, regions: list[Record] | None) -> Record:
        """The curves, and the regions: the exact ones if given, and else those of the grid."""
        posterior = softmax(self.scores + policy.log_priors)
        if regions is None:
            chosen = policy.choose(self.scores.copy())
            starts = np.flatnonzero(np.diff(chosen, prepend=-1 - chosen[:1].astype(int)))
            edges = [-np.inf, *((self.x[starts[1:]] + self.x[starts[1:] - 1]) / 2).tolist(), np.inf]
            actions = (label_text(policy.actions[a]) for a in chosen[starts])
            regions = [
                {"low": a, "high": b, "action": c}
                for a, b, c in zip(edges, edges[1:], actions, strict=False)
            ]
        curves = {
            "densities": self.densities,
            "posteriors": posterior,
            "risks": policy.costs @ posterior,
        }
        listed = {name: values.tolist() for name, values in curves.items()}
        return {
            "name": self.name,
            "limits": self.limits,
            "x": self.x.tolist(),
            "regions": regions,
            **listed,
        }


class Plane:
    """Two features: Bayes' and Fisher's rules, fitted on those two alone."""

    def __init__(
        self, sample: Sample, learner: Learner, columns: Sequence[int], shown: Array
    ) -> None:
        self.whole = sample.schema.size == 2
        pair = replace(sample, X=sample.X.select(columns))
        X = pair.X.array()
        self.names, self.points, self.truth = pair.schema.features, X[shown], sample.y.codes[shown]
        self.limits = [_span(column, 0.05) for column in X.T]
        self.axes = [np.linspace(*ends, _PLANE_POINTS) for ends in self.limits]
        grid = np.stack(np.meshgrid(*self.axes), axis=-1).reshape(-1, 2)
        learners = (replace(learner, priors="equal"), Learner.of("fisher", "equal"))
        self.bayes, self.fisher = (each.fit(pair).log_joint(grid).T for each in learners)

    def _outlines(
        self, scores: Array, policy: Policy, filled: bool
    ) -> list[list[list[list[float]]]]:
        """For each action, the polygons that it fills or the lines around them."""
        from contourpy import contour_generator

        joint, outlines = np.maximum(scores + policy.log_priors, -1e4), []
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

    def frame(self, policy: Policy) -> Record:
        """Bayes' regions, and both rules' boundaries."""
        lines = {
            name: [line for shapes in self._outlines(scores, policy, False)[:-1] for line in shapes]
            for name, scores in (("bayes", self.bayes), ("fisher", self.fisher))
        }
        drawn = {"areas": self._outlines(self.bayes, policy, True), **lines}
        about = {"names": self.names, "limits": self.limits, "whole": self.whole}
        return about | drawn | {"points": self.points.tolist(), "truth": self.truth.tolist()}


class Projection:
    """The histogram of each class along Fisher's first direction."""

    def __init__(self, sample: Sample, columns: Sequence[int]) -> None:
        numeric = replace(sample, X=sample.X.select(columns))
        self.fisher = fisher_of_sample(numeric, "equal", "bayes", None, 1)
        y = self.fisher.project(numeric.X)[:, 0]
        self.limits = _span(y, 0.03)
        self.edges = np.linspace(*self.limits, _BINS + 1)
        self.counts = [
            np.histogram(y[sample.y.codes == k], self.edges)[0] for k in range(len(sample.classes))
        ]

    def frame(self, priors: Mapping[Label, float], loss: Loss) -> Record:
        """The histograms, with Fisher's thresholds if one direction is all that it has."""
        model = self.fisher.projected_model.with_priors(priors)
        regions = regions_record(model.regions(loss)) if len(model.features) == 1 else []
        counts = [row.tolist() for row in self.counts]
        return {
            "limits": self.limits,
            "edges": self.edges.tolist(),
            "counts": counts,
            "regions": regions,
        }
