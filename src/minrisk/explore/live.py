"""A problem scored once, so that each new pair of priors and loss is quick to show."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy, TunedCut
from minrisk.decision.regions import Region
from minrisk.decision.risk import BayesRisk
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.held_out import HeldOut
from minrisk.explore.geometry import Line, Plane, Projection, shown_of
from minrisk.inputs.labels import Label, Priors, texts
from minrisk.inputs.matrix import Encoded
from minrisk.io.tables.queries import QueryFiles
from minrisk.io.tables.roles import serial_columns
from minrisk.messages import InputError
from minrisk.methods.registry import METHODS
from minrisk.monitoring.reasons import strongest
from minrisk.numerics import Array
from minrisk.study.problem import Problem
from minrisk.study.rows import counted
from minrisk.study.run import held_out_rows
from minrisk.study.summaries import named_regions

# Exact intervals sum over every row that such a density keeps.
_MOST_KEPT_ROWS = 300
# Nobody states costs that are further apart than this.
_USEFUL_LOG_RATIO = math.log(1e4)
_CORNER_GAP = 0.025
_MOST_REASONS = 5


@dataclass(frozen=True)
class ShownRows:
    """The rows that are drawn, with decisions as indices, and their `ids` by column.

    `numbers` are their places in the decisions file. `counts` and `flips` are of all `total` rows.
    """

    numbers: Array
    ids: dict[str, list[Any]]
    X: Array
    posterior: Array
    minimum_error: Array
    decision: Array
    flipped: Array
    counts: dict[str, int]
    flips: int
    total: int


@dataclass(frozen=True)
class Reasons:
    """The `columns` that speak most for the class `label` in the row `number`."""

    number: int
    label: str
    columns: list[str]


@dataclass(frozen=True)
class Curve:
    """A ROC `path`, and `corners` to pick: two rates and the log likelihood ratio of each."""

    path: Array
    corners: Array


@dataclass(frozen=True)
class Frame:
    """All that the page draws. A model with neither densities nor labels has no `outcome`."""

    policy: Policy
    rule: list[str]
    regions: list[Region] | None
    outcome: Evaluation | BayesRisk | None
    rows: ShownRows
    reasons: Reasons | None
    positive: int | None
    curve: Curve | None
    line: Line | None
    plane: Plane | None
    projection: Projection | None

    def rates(self, action: Label) -> Array:
        """P(action | class). An outcome has its own order of actions."""
        outcome = self.outcome
        assert outcome
        rates = outcome.rates if isinstance(outcome, Evaluation) else outcome.confusion
        return rates[:, outcome.actions.index(action)]

    def rate(self, action: Label) -> float:
        """How often an action is taken, under the priors."""
        return float(self.policy.priors @ self.rates(action))

    @property
    def point(self) -> Array:
        """The rule's place on the ROC `curve`."""
        k = self.positive
        assert k is not None
        return self.rates(self.policy.actions[self.policy.suited[k]])[[1 - k, k]]


def _rows_to_decide(problem: Problem, queries: QueryFiles | None) -> tuple[Array, dict[str, Array]]:
    """The rows of the decisions file, labelled or not, and the column that identifies them."""
    with suppress(InputError):  # A row that training left out may hold anything.
        if batches := list(queries or ()):
            assert queries
            first, X = batches[0].table, np.concatenate([batch.X.array() for batch in batches])
            spare = [name for name in first.columns if name not in queries.roles.features]
            ids = {
                name: np.concatenate([batch.table[name].to_numpy() for batch in batches])
                for name in serial_columns(first, spare)[:1]
                if all(name in batch.table.columns for batch in batches)
            }
            return X, ids
    rows = problem.sample.X if problem.sample and problem.rows is None else problem.rows
    return (np.empty((0, problem.model.schema.size)) if rows is None else rows.array()), {}


class Live:
    """Holds out and scores in the constructor; `frame` only weighs what is already there."""

    def __init__(self, problem: Problem, queries: QueryFiles | None) -> None:
        model, sample = problem.model, problem.sample
        self.problem, self.held = problem, held_out_rows(problem)
        X, ids = _rows_to_decide(problem, queries)
        self.scores, self.shown = model.scores(Encoded(X, model.schema)), shown_of(len(X))
        self.X, self.ids = X[self.shown], {k: v[self.shown].tolist() for k, v in ids.items()}
        training, on_a_line = model.training, model.schema.on_a_line and model.source.measured
        slow = training and METHODS[training.density].keeps_rows
        self.has_regions = on_a_line and not (
            training and slow and training.counts.sum() > _MOST_KEPT_ROWS
        )
        self.line = Line(model, self.X) if on_a_line else None
        self.plane = self.projection = None
        # A figure that these columns do not allow must not cost the visitor the model.
        with suppress(InputError):
            self.plane = Plane.of(model, sample, self.X)
        with suppress(InputError):
            if sample and len(sample.schema.numeric) > 1:
                self.projection = Projection(sample.numeric())
        self._curves: dict[int, Curve] = {}
        self._last: tuple[Priors, HeldOut] | None = None

    def frame(
        self, priors: Priors, loss: Loss, positive: int | None, asked: int | None = None
    ) -> Frame:
        """What to draw. With no `priors`, each fold estimates its own."""
        model = self.problem.model.with_priors(priors)
        policy, held, line = model.policy(loss), self.held, self.line
        outcome: Evaluation | BayesRisk | None = None
        if held:
            named = None if positive is None else model.classes[positive]
            outcome = self._held_under(priors).evaluate(loss, priors=priors, positive=named)
        elif model.source.densities:
            outcome = model.bayes_risk(loss)
        regions = line.regions(policy) if line else None
        regions = named_regions(model.regions(loss)) if self.has_regions else regions
        curve = (
            self.curve(positive) if positive is not None and outcome and (held or line) else None
        )
        rule, views = model.rule(loss).lines(), (line, self.plane, self.projection)
        rows = self._rows(policy)
        reasons = None if asked is None else self._reasons(model, policy, rows, asked)
        return Frame(policy, rule, regions, outcome, rows, reasons, positive, curve, *views)

    def _held_under(self, priors: Priors) -> HeldOut:
        """The last one is kept, since its binned posteriors serve any loss."""
        assert self.held
        if priors == self.problem.learners[0].priors:
            return self.held
        if not (last := self._last) or last[0] != priors:
            last = self._last = priors, self.held.with_priors(priors)
        return last[1]

    def _reasons(self, model: BayesModel, policy: Policy, rows: ShownRows, i: int) -> Reasons:
        """For the class that is decided; or if the action is no class, for the most probable."""
        named = policy.right[:, rows.decision[i]]
        k = int(named.argmax() if named.any() else rows.minimum_error[i])
        found = strongest(model, Encoded(self.X[[i]], model.schema), np.array([k]), _MOST_REASONS)
        columns = [text for [text] in found if text]
        return Reasons(int(rows.numbers[i]), texts(policy.classes)[k], columns)

    def _rows(self, policy: Policy) -> ShownRows:
        flips, scores = self.scores.flips(policy), self.scores[self.shown]
        decided = scores.posterior(policy), scores.choose(policy.plain), scores.choose(policy)
        flipped = np.isin(self.shown, flips.rows)
        totals = counted(self.scores.choose(policy), texts(policy.actions)), len(flips), flips.total
        return ShownRows(self.shown + 1, self.ids, self.X, *decided, flipped, *totals)

    def curve(self, positive: int) -> Curve:
        """The ROC curve: held out if there are labelled rows, and else exact."""
        if positive not in self._curves:
            path, corners = self._held_curve(positive) if self.held else self._exact_curve(positive)
            self._curves[positive] = Curve(np.vstack([[0, 0], path, [1, 1]]), _spread(corners))
        return self._curves[positive]

    def _held_curve(self, k: int) -> tuple[Array, Array]:
        assert self.held
        roc = self.held.with_priors("equal").roc(positive=self.problem.model.classes[k])
        corners = [(p.fpr, p.tpr, p.threshold) for p in map(roc.point, roc.hull[1:-1].tolist())]
        path = np.column_stack([roc.fpr, roc.tpr])[:: 1 + len(roc.fpr) // 500]
        return path, np.reshape(corners, (-1, 3))

    def _exact_curve(self, k: int) -> tuple[Array, Array]:
        model, line, corners = self.problem.model, self.line, []
        assert line
        bulk = np.quantile(line.bulk[k] - line.bulk[1 - k], np.linspace(0, 1, 41)[1:-1])
        even = np.linspace(-_USEFUL_LOG_RATIO, _USEFUL_LOG_RATIO, 9)
        for cut in np.union1d(bulk, even)[::-1].tolist():
            rates = model.with_cut(TunedCut(model.classes[k], cut)).bayes_risk().confusion
            corners.append((rates[1 - k, k], rates[k, k], cut))
        return np.array(corners)[:, :2], np.array(corners)


def _spread(corners: Array) -> Array:
    """The corners that plausible costs choose, if there are any, far enough apart to click."""
    inner = np.abs(corners[:, :2].sum(axis=1) - 1) < 1 - 1e-9  # Else the decision is fixed.
    useful = inner & (np.abs(corners[:, 2]) <= _USEFUL_LOG_RATIO)
    kept: list[Array] = []
    for corner in corners[useful] if useful.any() else corners:
        if not kept or (corner - kept[-1])[:2].sum() >= _CORNER_GAP:
            kept.append(corner)
    return np.reshape(kept, (-1, 3))
