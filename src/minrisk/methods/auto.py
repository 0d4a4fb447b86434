"""The default when costs are given: a calibrated blend, unless Gaussian classes do as well."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from minrisk.inputs.matrix import Encoded, Schema
from minrisk.inputs.sample import Sample
from minrisk.messages import Message, NoticeKind
from minrisk.methods.base import DensityMethod, Fit, Learner
from minrisk.methods.blending import DAMPED, STRAIGHT, Blend, blended
from minrisk.methods.boosted import boosted_member
from minrisk.methods.folds import INNER_FOLDS, InnerFolds
from minrisk.methods.gaussians import Qda
from minrisk.methods.logistic import LinearScores, Member, best_ridge
from minrisk.methods.transforms import Design, NormalScores, Transform, Transformed, transformed
from minrisk.numerics import Array
from minrisk.numerics.blocks import single_threaded_blas
from minrisk.progress import track

MOST_ROWS = 40_000
_CENTRES = 128
_KERNEL_PENALTIES = (2.0, 0.4, 0.08, 0.016, 0.003)
# A normal score of a rare flag should not be blown up to unit spread.
_LEAST_SCALE = 0.6
# Past this many numbers in the class covariances, a Gaussian member costs more than it adds.
_MOST_COVARIANCE = 500_000
_MOST_FOR_EM = 5_000
# One row may cost the Gaussian model at most this log loss, or an outlier would drown the test.
_WORST_ROW = 5.0
_CLEAR_Z, _CLEAR_ROWS = 1.5, 3.0
_KEPT = NoticeKind(
    "kept-gaussian",
    "Held-out rows do not clearly beat the Gaussian model 'qda', so it is used as it is.",
)
_BLENDED = NoticeKind("chose-blend", "Held-out rows chose a calibrated blend: {weights}.")
# What 'auto' said in format 1.
NoticeKind("chose-density", "Held-out rows chose the density {density}.")


@dataclass(frozen=True)
class Kernels(Transform, kind="kernels"):
    """How near a row is to each of the (m, d) `centres`, as exp(-`sharpness` · distance²)."""

    centres: Array
    sharpness: float

    def __call__(self, block: Array) -> Array:
        return np.exp(-self.sharpness * _square_distances(block, self.centres))

    def landmarks(self) -> Array:
        return self.centres[:, 0]


def _square_distances(A: Array, B: Array) -> Array:
    return np.maximum(np.square(A).sum(axis=1)[:, None] + np.square(B).sum(axis=1) - 2 * A @ B.T, 0)


def _kernel_member(Z: Array, folds: InnerFolds) -> Member:
    """Ridge logistic regression on Gaussian bumps, which are shared evenly among the classes."""
    random, codes = np.random.default_rng(0), folds.sample.y.codes
    turns = random.random(len(Z)) * folds.sample.y.counts[codes]
    centres = Z[turns.argsort()[:_CENTRES]]
    kernels = Kernels(centres, 1 / (float(_square_distances(centres, centres).mean()) or 1))
    # In this basis the ridge penalises the function's roughness, as a kernel machine's does.
    sizes, axes = np.linalg.eigh(kernels(centres))
    basis = axes[:, (kept := sizes > 1e-5 * sizes[-1])] / np.sqrt(sizes[kept])
    (linear, logs), _ = best_ridge(kernels(Z) @ basis, folds, _KERNEL_PENALTIES)
    linear = cast(LinearScores, linear)
    return Member(
        Transformed(kernels, replace(linear, weights=linear.weights @ basis.T), Z.shape[1]), logs
    )


def _gaussian_member(Z: Array, folds: InnerFolds) -> Member:
    """Strongly regularised class covariances."""
    method, sample = (
        Qda(shrinkage=0.2, pooling=0.5),
        replace(folds.sample, X=Encoded(Z, Schema(Z.shape[1]))),
    )
    return Member(method.fit_numeric(sample).source, replace(folds, sample=sample).held_out(method))


_MEMBERS: dict[str, tuple[Callable[[Array, InnerFolds], Member], int]] = {
    "boosted": (boosted_member, STRAIGHT),
    "kernel": (_kernel_member, STRAIGHT),
    "logistic": (lambda Z, folds: best_ridge(Z, folds)[0], STRAIGHT),
    "gaussian": (_gaussian_member, DAMPED),
}


@dataclass(frozen=True, kw_only=True)
class Auto(DensityMethod):
    """Trees, kernels, a linear and a Gaussian model on normal scores, blended on held-out rows."""

    name = "auto"
    folds = 5
    title = Message("a calibrated blend of trees, kernels, and linear and Gaussian models")
    principle = (
        Message(
            "Several models' log posteriors $s$ are blended, with weights fitted on samples that "
            "the models have not seen:"
        ),
        r"P(\omega_i \mid x) \propto \exp\left(b_i + \sum_m a_m\,s_{mi}(x)\right)",
    )

    def fit_numeric(self, sample: Sample) -> Fit:
        return self.fit(sample, Learner(self))

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        plain = Qda(**self.options())
        if len(sample) < 2 * INNER_FOLDS:
            return _kept(plain.fit(sample, learner))
        sample.schema.refuse_infinity(sample.X.rows)
        folds = InnerFolds.of(sample, MOST_ROWS)
        scores = NormalScores.of(folds.sample)
        design = Design.of(normal := transformed(folds.sample, scores), _LEAST_SCALE)
        Z, K = design(normal.X.array()), len(sample.classes)
        names = [
            name
            for name in _MEMBERS
            if name != "gaussian" or K * Z.shape[1] ** 2 <= _MOST_COVARIANCE
        ]
        with single_threaded_blas():
            members = [_MEMBERS[name][0](Z, folds) for name in track(names, len(names))]
            blend = blended(members, [[_MEMBERS[name][1]] for name in names], folds, by_class=False)
            rival = _plain_scores(plain, folds)
        held = {
            plain.name: rival,
            **{n: m.logs for n, m in zip(names, members, strict=True)},
            self.name: blend.logs,
        }
        policy = learner.policy(sample.classes, sample.counts)
        trials = tuple(
            folds.trial(name, logs, policy) for name, logs in held.items() if logs is not None
        )
        if rival is not None and not _clearly_better(blend.logs, rival, folds):
            return replace(_kept(plain.fit(sample, learner)), trials=trials)
        source = Transformed(
            scores, Transformed(design, blend.source, sample.schema.size), sample.schema.size
        )
        weights = cast(Blend, blend.source).weights[:, 0]
        shares = ", ".join(
            f"{name} {w / weights.sum():.0%}" for name, w in zip(names, weights, strict=True)
        )
        return replace(folds.fit(sample, source, _BLENDED(weights=shares)), trials=trials)


def _kept(fit: Fit) -> Fit:
    return replace(fit, chosen=Qda.name, notices=[_KEPT(), *fit.notices])


def _plain_scores(method: Qda, folds: InnerFolds) -> Array | None:
    """The Gaussian model's held-out scores; None if the rows are too wide for it."""
    sample, X = folds.sample, folds.sample.X.array()
    if len(sample.classes) * len(sample.schema.numeric) ** 2 > _MOST_COVARIANCE:
        return None
    if X.size > _MOST_FOR_EM:  # EM in every fold would take most of the time.
        numeric = np.isin(np.arange(X.shape[1]), sample.schema.numeric)
        means = np.nansum(X, axis=0) / np.maximum((~np.isnan(X)).sum(axis=0), 1)
        sample = replace(
            sample, X=Encoded(np.where(np.isnan(X) & numeric, means, X), sample.schema)
        )
    return replace(folds, sample=sample).held_out(method)


def _clearly_better(logs: Array, rival: Array, folds: InnerFolds) -> bool:
    """Whether the held-out log loss is lower by more than chance, and by more than a row or two."""
    ours, theirs = (np.minimum(folds.log_losses(each), _WORST_ROW) for each in (logs, rival))
    gains, weights = theirs - ours, folds.sample.row_weights[folds.tested]
    total = weights @ gains
    noise = math.sqrt(weights @ np.square(gains - total / weights.sum()))
    return bool(total > max(_CLEAR_Z * noise, _CLEAR_ROWS))
