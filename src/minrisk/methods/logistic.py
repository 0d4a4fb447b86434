"""Ridge logistic regression, with its penalty chosen on held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from minrisk.decision.source import Source
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number
from minrisk.messages import Message, NoticeKind
from minrisk.methods.base import Fit, Learner, Method, option
from minrisk.methods.folds import InnerFolds
from minrisk.methods.transforms import Design, Transformed
from minrisk.numerics import Array
from minrisk.numerics.blocks import single_threaded_blas
from minrisk.numerics.rank import inverse_factor

MOST_ROWS = 200_000
PENALTIES = (3000.0, 600.0, 120.0, 25.0, 5.0, 1.0, 0.2, 0.04, 0.008)
# A tolerance in standard errors of the coefficients, fine enough to compare penalties.
_ROUGH = 0.25
_CHOSE = NoticeKind("chose-penalty", "Held-out rows chose the ridge penalty {penalty}.")


class Member(NamedTuple):
    """A source, with the (K, n) `logs` that it gives the rows of `InnerFolds` held out."""

    source: Source
    logs: Array


@dataclass(frozen=True)
class LinearScores(Source, kind="linear"):
    """(K, d) `weights` times a row, plus (K,) `bias`."""

    weights: Array
    bias: Array

    @property
    def size(self) -> int:  # type: ignore[override]
        return int(self.weights.shape[1])

    def exact(self, block: Array) -> Array:
        return self.weights @ block.T + self.bias[:, None]


class Ridge:
    """Fits every split and all rows at once, so that they share one product with the rows.

    The K scores sum to 0, and so are K - 1 free `coefficients` for each input and the intercept.
    """

    def __init__(self, Z: Array, folds: InnerFolds) -> None:
        from scipy.linalg import helmert

        sample = folds.sample
        self.folds, self.Z = folds, np.vstack([Z.T, np.ones(len(Z))])
        self.contrasts = helmert(len(sample.classes)).T
        self.truth = self.contrasts[sample.y.codes].T
        self.weights = (
            np.array([*(split.train for split in folds.splits), np.ones(len(Z))])[:, None]
            * sample.row_weights
        )
        self.coefficients = np.zeros((len(self.weights), len(self.truth), len(self.Z)))
        self.coefficients[..., -1] = folds.log_shares @ self.contrasts

    def _free_scores(self, coefficients: Array) -> Array:
        return (coefficients.reshape(-1, len(self.Z)) @ self.Z).reshape(*coefficients.shape[:2], -1)

    def _softmax(self, free: Array) -> tuple[Array, Array]:
        """The log of each row's normaliser, and its slope in the free scores."""
        if free.shape[1] == 1:  # Two classes need one exponential, which is most of the cost.
            size = np.abs(free) / math.sqrt(2)
            rest = 1 + np.exp(-2 * size)
            return size + np.log(rest), np.copysign((2 / rest - 1) / math.sqrt(2), free)
        scores = self.contrasts @ free
        top = scores.max(axis=1, keepdims=True)
        total = np.exp(np.subtract(scores, top, out=scores), out=scores).sum(axis=1, keepdims=True)
        return top + np.log(total), self.contrasts.T @ scores / total

    def solve(self, penalty: float, tolerance: float) -> None:
        """Move to the optimum, in coordinates where the present curvature is about 1."""
        from scipy.optimize import minimize

        start, K = self.coefficients, len(self.contrasts)
        # With two classes the penalty is on the one vector of log odds, as is usual.
        ridge = np.r_[np.full(len(self.Z) - 1, penalty * (1 + (K == 2))), 1e-3]
        spread = (
            1 - 1 / K - np.square(self._softmax(self._free_scores(start[-1:]))[1][0]).sum(axis=0)
        )
        scaled = self.Z * np.sqrt(self.weights[-1] * np.maximum(spread, 1e-4) / (K - 1))
        unit = inverse_factor(scaled @ scaled.T + np.diag(ridge))

        def objective(move: Array) -> tuple[float, Array]:
            coefficients = start + move.reshape(start.shape) @ unit
            normaliser, slope = self._softmax(free := self._free_scores(coefficients))
            misfit = normaliser - np.einsum("fkn,kn->fn", free, self.truth)[:, None]
            pull = ridge * coefficients
            slope -= self.truth
            slope *= self.weights
            gradient = (slope.reshape(-1, slope.shape[2]) @ self.Z.T).reshape(start.shape) + pull
            return np.vdot(misfit, self.weights) + np.vdot(pull, coefficients) / 2, (
                gradient @ unit.T
            ).ravel()

        limits = {"gtol": tolerance, "ftol": 0, "maxiter": 200}
        move = minimize(
            objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=limits
        ).x
        self.coefficients = start + move.reshape(start.shape) @ unit

    def member(self) -> Member:
        """The fit on all rows, and the held-out scores, both without the class shares."""
        full, logs = (
            self.contrasts @ self.coefficients,
            np.zeros((len(self.contrasts), self.Z.shape[1])),
        )
        full[..., -1] -= self.folds.log_shares
        for split, coefficients in zip(self.folds.splits, full, strict=False):
            np.copyto(logs, coefficients @ self.Z, where=split.test)
        return Member(LinearScores(full[-1, :, :-1], full[-1, :, -1]), logs)


def best_ridge(
    Z: Array, folds: InnerFolds, penalties: Sequence[float] = PENALTIES, tolerance: float = _ROUGH
) -> tuple[Member, float]:
    """The fit of least held-out log loss, and its penalty. The search ends once that rises."""
    ridge = Ridge(Z, folds)
    best: tuple[Any, float, Array] = math.inf, penalties[0], ridge.coefficients
    weights = folds.sample.row_weights[folds.tested]
    # Far above the number of rows, a penalty leaves nothing to compare.
    for penalty in [p for p in penalties if p <= 3 * weights.sum()] or penalties:
        ridge.solve(penalty, _ROUGH)
        loss = weights @ folds.log_losses(ridge.member().logs)
        # A gain too small to matter is not worth the less stable fit.
        if loss > best[0] - 0.01:
            break
        best = loss, penalty, ridge.coefficients
    _, penalty, ridge.coefficients = best
    if tolerance < _ROUGH:
        ridge.solve(penalty, tolerance)
    return ridge.member(), penalty


def logistic_member(
    folds: InnerFolds, penalties: Sequence[float] = PENALTIES
) -> tuple[Member, float]:
    """`best_ridge` on the columns of a sample as they are."""
    design, sample = Design.of(folds.sample), folds.sample
    with single_threaded_blas():
        (source, logs), penalty = best_ridge(design(sample.X.array()), folds, penalties, 1e-7)
    return Member(Transformed(design, source, sample.schema.size), logs), penalty


@dataclass(frozen=True, kw_only=True)
class Logistic(Method):
    """Log odds that are linear in the columns, their categories and their gaps."""

    name = "logistic"
    title = Message("ridge logistic regression")
    principle = (
        Message(
            "Logistic regression takes the log odds to be linear, and fits them by penalised "
            "maximum likelihood:"
        ),
        r"P(\omega_i \mid x) = \frac{\exp\left(w_i^{T} x + b_i\right)}"
        r"{\sum_j \exp\left(w_j^{T} x + b_j\right)}",
    )

    penalty: float | None = option(
        "P",
        Message("The ridge penalty on standardised columns; by default chosen."),
        partial(number, low=0, ends=False),
    )

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        folds = InnerFolds.of(sample, MOST_ROWS)
        member, penalty = logistic_member(folds, [self.penalty] if self.penalty else PENALTIES)
        return folds.fit(
            sample, member.source, *[_CHOSE(penalty=f"{penalty:g}")] * (not self.penalty)
        )
