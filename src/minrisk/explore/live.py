"""A problem scored once, so that each new pair of priors and loss is quick to show."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.policy import Policy, TunedCut
from minrisk.decision.regions import Region
from minrisk.decision.risk import BayesRisk
from minrisk.evaluation.evaluate import Evaluation
from minrisk.explore.geometry import Line, Plane, Projection
from minrisk.inputs.labels import Priors
from minrisk.messages import InputError
from minrisk.methods.registry import METHODS
from minrisk.numerics import Array
from minrisk.study.problem import Problem
from minrisk.study.run import held_out_rows
from minrisk.study.summaries import RuleSummary

MOST_SHOWN = 400
# Exact intervals sum over every row that such a density keeps.
_MOST_KEPT_ROWS = 300


@dataclass(frozen=True)
class ShownRows:
    """The rows that are drawn, with decisions as indices. `flips` of all `total` rows flip."""

    numbers: Array
    X: Array
    posterior: Array
    minimum_error: Array
    decision: Array
    flipped: Array
    flips: int
    total: int


@dataclass(frozen=True)
class Curve:
    """A ROC `path`, and `corners` to pick: two rates and the log likelihood ratio of each."""

    path: Array
    corners: Array


@dataclass(frozen=True)
class Frame:
    """All that the page draws. `point` is the rule's place on the ROC `curve`."""

    policy: Policy
    rule: list[str]
    regions: list[Region] | None
    outcome: Evaluation | BayesRisk
    rows: ShownRows
    curve: Curve | None
    point: Array | None
    line: Line | None
    plane: Plane | None
    projection: Projection | None


class Live:
    """Holds out and scores in the constructor; `frame` only weighs what is already there."""

    def __init__(self, problem: Problem) -> None:
        model, sample = problem.model, problem.sample
        self.problem, self.held = problem, held_out_rows(problem)
        rows = sample.X if sample else problem.rows
        assert rows is not None
        self.scores = model.scores(rows)
        self.shown = np.sort(np.random.default_rng(1).permutation(len(rows))[:MOST_SHOWN])
        self.X = rows.array()[self.shown]
        keeps_rows = model.training and METHODS[model.training.density].keeps_rows
        self.has_regions = model.schema.on_a_line and not (
            keeps_rows and len(rows) > _MOST_KEPT_ROWS
        )
        self.views: tuple[Line | None, Plane | None, Projection | None]
        self.views = (Line(model, self.X) if model.schema.on_a_line else None, None, None)
        if sample and len(sample.schema.numeric) > 1:
            plane = None
            with suppress(InputError):  # One score for each class makes no model of a pair.
                plane = Plane(sample, model, self.shown)
            self.views = None, plane, Projection(sample.numeric())
        self._curves: dict[int, Curve] = {}

    def frame(self, priors: Priors, loss: Loss, positive: int | None) -> Frame:
        """What to draw. With no `priors`, each fold estimates its own."""
        model = self.problem.model.with_priors(priors)
        policy, held = model.policy(loss), self.held
        rule = RuleSummary.of(model, loss, exact=False) if self.has_regions else None
        outcome: Evaluation | BayesRisk
        if held:
            held = held if priors == self.problem.learners[0].priors else held.with_priors(priors)
            named = None if positive is None else model.classes[positive]
            outcome = held.evaluate(loss, priors=priors, positive=named)
            rates = outcome.rates
        else:
            outcome = model.bayes_risk(loss)
            rates = outcome.confusion
        curve = point = None
        if positive is not None:
            # An outcome has its own order of actions.
            alarm = outcome.actions.index(policy.actions[policy.suited[positive]])
            curve, point = self.curve(positive), rates[[1 - positive, positive], alarm]
        lines, regions = (rule.text, rule.regions) if rule else (model.rule(loss).lines(), None)
        return Frame(policy, lines, regions, outcome, self._rows(policy), curve, point, *self.views)

    def _rows(self, policy: Policy) -> ShownRows:
        flips, scores = self.scores.flips(policy), self.scores[self.shown]
        decided = scores.posterior(policy), scores.choose(policy.plain), scores.choose(policy)
        flipped = np.isin(self.shown, flips.rows)
        return ShownRows(self.shown + 1, self.X, *decided, flipped, len(flips), flips.total)

    def curve(self, positive: int) -> Curve:
        """The ROC curve: held out if there are labelled rows, and else exact."""
        if positive not in self._curves:
            self._curves[positive] = self._curve(positive)
        return self._curves[positive]

    def _curve(self, k: int) -> Curve:
        model, line = self.problem.model, self.views[0]
        if self.held:
            roc = self.held.with_priors("equal").roc(positive=model.classes[k])
            points = map(roc.point, roc.hull[1:-1][:: 1 + len(roc.hull) // 60].tolist())
            corners = [(p.fpr, p.tpr, p.threshold) for p in points]
            path = np.column_stack([roc.fpr, roc.tpr])[:: 1 + len(roc.fpr) // 500]
        else:
            assert line
            cuts = np.quantile(line.bulk[k] - line.bulk[1 - k], np.linspace(0, 1, 41)[1:-1])
            corners = []
            for cut in np.unique(cuts)[::-1].tolist():
                rates = model.with_cut(TunedCut(model.classes[k], cut)).bayes_risk().confusion
                corners.append((rates[1 - k, k], rates[k, k], cut))
            path = np.array(corners)[:, :2]
        return Curve(np.vstack([[0, 0], path, [1, 1]]), np.reshape(corners, (-1, 3)))
