"""Class covariances from moments: exact where an estimate exists, shrunk where none does.

With S_k a class's scatter, W their sum, and shrink(C, γ) = (1 - γ) C + γ diag(C):

    P   = shrink(W / (n - K ddof), g)
    Σ_k = shrink((1 - λ_k) S_k / (n_k - ddof) + λ_k P, γ)

γ and a common λ are the user's options. g and a larger λ_k are repairs, each the share
d / (d + degrees of freedom): what d imagined rows of the target would weigh.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Schema
from minrisk.messages import Notice, NoticeKind, listed
from minrisk.methods.columns import ColumnRoles, column_roles
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.moments import Moments
from minrisk.numerics.rank import full_rank_factor, resolution

Shape = Literal["qda", "lda", "naive"]

# Below this, a repair of a very large class would drown in rounding.
_LEAST_REPAIR = 1e-4
_MANY_CLASSES = 16
_POOLED_SINGULAR = NoticeKind(
    "pooled-singular",
    "The pooled covariance is singular ({rows} rows, {columns} columns); "
    "it is shrunk {share} toward its diagonal.",
    serious=True,
)
_SAME_REPAIR = NoticeKind("same-repair", "The same repair applies to classes {names}.")
_ONE_ROW = NoticeKind(
    "one-row", "Class {label} has one row, so it borrows the pooled spread.", serious=True
)
_CONSTANT_IN_CLASS = NoticeKind(
    "constant-in-class",
    "Column {names} is constant in class {label}; "
    "the class is shrunk {share} toward the pooled spread.",
    serious=True,
)
_CLASS_SINGULAR = NoticeKind(
    "class-singular",
    "The covariance of class {label} is singular ({rows} rows, {columns} columns); "
    "it is shrunk {share} toward the pooled one.",
    serious=True,
)


@dataclass(frozen=True)
class CovariancePlan:
    """How moments become covariances.

    `singular` marks the classes without an estimate of their own: (K,), or (K, d) for
    "naive". `pooled_singular` says that even the pooled covariance has none.
    """

    shape: Shape
    roles: ColumnRoles
    ddof: int
    shrinkage: float
    pooling: float
    singular: Array
    pooled_singular: bool

    def _repair(self, freedom: Array) -> Array:
        d = 1 if self.shape == "naive" else max(1, int(self.roles.varying.sum()))
        return np.maximum(d / (d + np.maximum(freedom, 0)), _LEAST_REPAIR)

    def pooled_repair(self, moments: Moments) -> float:
        """g: how far the pooled covariance is shrunk toward its diagonal."""
        freedom = moments.rows.sum() - len(moments.rows)
        return float(self._repair(freedom)) if self.pooled_singular else 0.0

    def blend(self, moments: Moments) -> Array:
        """λ: each class's share of the pooled covariance, shaped like `singular`."""
        if self.shape == "lda":
            return np.ones(len(moments.count))
        repair = np.maximum(self._repair(moments.rows - 1), self.pooling)
        return np.where(self.singular.T, repair, self.pooling).T

    def shares(self, moments: Moments) -> tuple[Array, Array]:
        """The coefficients of S_k and of W in each Σ_k, before any shrinking to a diagonal."""
        own, pooled = divisors(moments, self.ddof)
        blend = self.blend(moments)
        return ((1 - blend.T) / own).T, blend / pooled

    def matrices(self, moments: Moments) -> Array:
        """The covariances: (K, d, d) for "qda", (1, d, d) for "lda", and (K, d) for "naive"."""
        own, pooled = self.shares(moments)
        if self.shape == "naive":
            squares = moments.squares
            variances = own * squares + pooled * squares.sum(axis=0)
            return np.where(self.roles.flat, self.roles.flat_variance, variances)
        within = shrink(moments.scatter.sum(axis=0), self.pooled_repair(moments))
        if self.shape == "lda":
            result = pooled[0] * within[None]
        else:
            result = own[:, None, None] * moments.scatter
            if pooled.any():
                result += pooled[:, None, None] * within
        for j in np.flatnonzero(self.roles.flat):
            result[:, j, :] = result[:, :, j] = 0
            result[:, j, j] = self.roles.flat_variance[j]
        return shrink(result, self.shrinkage)

    def gaussians(self, moments: Moments) -> list[Gaussian]:
        """One Gaussian per class."""
        return list(map(Gaussian.of, moments.mean, self.covariances(moments)))

    def covariances(self, moments: Moments) -> list[Covariance]:
        """One covariance per class; for "lda" all are the same object."""
        matrices, used = self.matrices(moments), self.roles.used
        if len(matrices) > _MANY_CLASSES:
            return Covariance.each(matrices, used)
        distinct = [Covariance(values, used) for values in matrices]
        return distinct * len(moments.count) if self.shape == "lda" else distinct

    def notices(self, moments: Moments, classes: tuple[Label, ...], schema: Schema) -> list[Notice]:
        """Say what was left out or repaired, and which class or column caused it."""
        found = self.roles.notices(schema)
        if self.pooled_singular:
            found.append(
                _POOLED_SINGULAR(
                    rows=f"{moments.rows.sum():.0f}",
                    columns=self.roles.varying.sum(),
                    share=f"{self.pooled_repair(moments):.2g}",
                )
            )
        repaired = np.flatnonzero(self.singular.reshape(len(classes), -1).any(axis=1))
        blend = self.blend(moments) if len(repaired) else repaired
        for k in repaired[:10]:
            label, share = listed([classes[k]]), f"{blend[k].max():.2g}"
            found.append(self._class_notice(moments, k, label, share, schema))
        if len(repaired) > 10:
            names = listed(classes[k] for k in repaired[10:])
            found.append(_SAME_REPAIR(names=names))
        return found

    def _class_notice(
        self, moments: Moments, k: int, label: str, share: str, schema: Schema
    ) -> Notice:
        if moments.rows[k] < 2:
            return _ONE_ROW(label=label)
        still = _still(moments)[k] & self.roles.varying
        if still.any():
            return _CONSTANT_IN_CLASS(names=schema.quote(still), label=label, share=share)
        return _CLASS_SINGULAR(
            label=label,
            rows=f"{moments.rows[k]:.0f}",
            columns=self.roles.varying.sum(),
            share=share,
        )


def shrink(matrices: Array, share: float) -> Array:
    """Scale the off-diagonal entries by 1 - share."""
    if not share:
        return matrices
    return matrices * np.where(np.eye(matrices.shape[-1], dtype=bool), 1, 1 - share)


def divisors(moments: Moments, ddof: int) -> tuple[Array, float]:
    """n_k - ddof and n - K ddof; 1 where there is no scatter to divide.

    Under importance weights n_k - ddof is Σw - ddof Σw² / Σw, which keeps the estimate unbiased.
    """
    own = np.where(moments.rows > ddof, moments.count - ddof * moments.usual_weight, 0)
    pooled = float(np.maximum(own, 0).sum())
    return np.where(own > 0, own, 1), pooled if pooled > 0 else 1.0


def _still(moments: Moments) -> Array:
    return moments.squares <= resolution(moments.mean) * moments.count[:, None]


def plan_covariances(
    moments: Moments,
    schema: Schema,
    shape: Shape,
    *,
    ddof: int = 1,
    shrinkage: float = 0.0,
    pooling: float = 0.0,
    unmeasured: Array | None = None,
) -> CovariancePlan:
    """Find which estimates exist."""
    roles = column_roles(moments, schema, unmeasured)
    K, live = len(moments.count), roles.varying
    plan = CovariancePlan(shape, roles, ddof, shrinkage, pooling, np.zeros(K, dtype=bool), False)
    lone = moments.rows < 2
    if shape == "naive":
        return replace(plan, singular=((_still(moments) & (not pooling)) | lone[:, None]) & live)
    noise = resolution(moments.mean[:, live])

    def singular(cov: Array, noise: Array) -> bool:
        cov = cov if live.all() else cov[..., live, :][..., live]
        # With more columns than rows, the first of them usually settle it.
        sizes = sorted({min(int(moments.rows.sum()) + 1, cov.shape[-1]), cov.shape[-1]})
        return any(full_rank_factor(cov[..., :m, :m], noise[..., :m]) is None for m in sizes)

    if not roles.regular:
        pooled = shrink(moments.scatter.sum(axis=0), shrinkage) / moments.count.sum()
        plan = replace(plan, pooled_singular=singular(pooled, noise.max(axis=0)))
    if shape == "lda" or not live.any():
        return plan
    matrices = plan.matrices(moments)

    def singular_among(classes: Array) -> list[int]:
        if not singular(matrices[classes], noise[classes]):
            return []
        halves = np.array_split(classes, 2)
        return (
            [k for half in halves for k in singular_among(half)] if classes[1:].size else [*classes]
        )

    # The smallest classes are the suspects, so in this order most are cleared many at a time.
    found = singular_among(moments.rows.argsort())
    return (
        replace(plan, singular=lone | np.isin(np.arange(K), found)) if found or lone.any() else plan
    )
