"""Calibrate one source, or blend several, by their held-out scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minrisk.decision.source import Source
from minrisk.methods.folds import InnerFolds
from minrisk.methods.logistic import Member
from minrisk.numerics import Array
from minrisk.numerics.logs import log_softmax

STRAIGHT, DAMPED, CAPPED = range(3)
# Below this a log posterior is as good as minus infinity, which could not be weighted.
LEAST_LOG = -1e4


def bent(scores: Array, curve: int) -> Array:
    """Log posteriors under equal priors: as they are, with a damped tail, or with a capped one."""
    logs = np.maximum(log_softmax(np.maximum(scores, -1e300)), LEAST_LOG)
    return (
        logs
        if curve == STRAIGHT
        else 2 * np.arcsinh(logs / 2)
        if curve == DAMPED
        else 3 * np.tanh(logs / 3)
    )


@dataclass(frozen=True)
class Blend(Source, kind="blend"):
    """`bias` (K,) plus terms: the `bent` scores of one of `members`, times (K,) `weights`.

    `terms` holds each one's member and curve. No weight is negative, so no member is reversed.
    """

    members: tuple[Source, ...]
    terms: Array
    weights: Array
    bias: Array

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.members[0].size

    @property
    def step(self) -> int:
        return min(member.step for member in self.members)

    def exact(self, block: Array) -> Array:
        scores = [member.exact(block) for member in self.members]
        total = (
            sum(
                w[:, None] * bent(scores[m], curve)
                for (m, curve), w in zip(self.terms, self.weights, strict=True)
            )
            + self.bias[:, None]
        )
        for member, logs in zip(self.members, scores, strict=True):
            if not member.silent_outside:
                total[:, np.isneginf(logs).all(axis=0)] = -np.inf
        return total

    def landmarks(self) -> Array:
        return np.concatenate([member.landmarks() for member in self.members])

    def unusual(self, block: Array, level: float, counts: Array) -> Array:
        return self.members[0].unusual(block, level, counts)


def blended(
    members: Sequence[Member], curves: Sequence[Sequence[int]], folds: InnerFolds, *, by_class: bool
) -> Member:
    """The blend of least held-out log loss, pulled toward the plain mean of the first curves.

    Weights `by_class` let one class's tail be bent more than another's.
    """
    from scipy.optimize import minimize

    terms = np.array([(m, curve) for m, each in enumerate(curves) for curve in each])
    every = np.array([bent(members[m].logs, curve) for m, curve in terms])
    logs, held = every[..., folds.tested], folds.scores(every[0])
    truth = held.truth == np.arange(K := logs.shape[1])[:, None]
    row_weights = folds.sample.row_weights[folds.tested]
    usual = np.array([curve == each[0] for each in curves for curve in each]) / len(members)
    usual = np.tile(usual[:, None], K if by_class else 1)
    pull = 2.0 if by_class else 20.0
    # The search runs in units of each term's size, which can differ a thousandfold.
    units = 1 / np.sqrt(np.square(logs).mean(axis=(1, 2)) + 0.1)[:, None]

    def objective(point: Array) -> tuple[float, Array]:
        weights, bias = point[K:].reshape(usual.shape) * units, point[:K]
        scores = (weights[..., None] * logs).sum(axis=0) + (bias + folds.log_shares)[:, None]
        posterior = log_softmax(scores)
        slope = (np.exp(posterior) - truth) * row_weights
        away, by_weight = weights - usual, np.einsum("tkn,kn->tk", logs, slope)
        # Sharpening or softening all terms alike is left nearly free.
        force = pull * (away - 0.95 * away.mean(axis=0))
        by_weight = (by_weight if by_class else by_weight.sum(axis=1, keepdims=True)) + force
        value = (
            -(posterior * truth).sum(axis=0) @ row_weights
            + (np.vdot(force, away) + bias @ bias) / 2
        )
        return value, np.r_[slope.sum(axis=1) + bias, (by_weight * units).ravel()]

    start, bounds = (
        np.r_[np.zeros(K), np.minimum(usual / units, 3).ravel()],
        [(None, None)] * K + [(1e-6, None)] * usual.size,
    )
    point = minimize(objective, start, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
    weights = point[K:].reshape(usual.shape) * units * np.ones(K)
    source = Blend(tuple(member.source for member in members), terms, weights, point[:K])
    return Member(source, np.einsum("tk,tkn->kn", weights, every) + point[:K, None])


def calibrated(members: Sequence[Member], folds: InnerFolds) -> Source:
    """A rising curve on the scores of each class, so that posteriors hold on held-out rows."""
    return blended(
        members, [(STRAIGHT, DAMPED, CAPPED)] * len(members), folds, by_class=True
    ).source
