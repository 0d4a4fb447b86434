"""Fisher's directions, and the rules that decide along them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.regions import Region
from minrisk.decision.source import ClassDensities
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label, Priors, named, prior_array
from minrisk.inputs.matrix import Schema
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError, Message, Notice, listed, one_of
from minrisk.methods.base import Fit, Learner, MomentMethod, need_two_classes, option
from minrisk.methods.covariances import CovariancePlan, divisors, plan_covariances
from minrisk.methods.incomplete import expected_moments
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, each_block
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.gaps import Gaps
from minrisk.numerics.moments import MomentKind, Moments

OFFSET_RULES = ("midpoint", "weighted", "bayes", "gaussian")


@dataclass(frozen=True, repr=False)
class Fisher:
    """Fisher's directions, and the rule that decides along them.

    Attributes
    ----------
    means : (K, d) array
    within, between : (d, d) arrays
        Sw is the sum of the classes' scatter matrices. Sb is (m1 - m2)(m1 - m2)ᵀ for two
        classes, and Σ n_k (m_k - m)(m_k - m)ᵀ for more.
    directions : (d, q) array
        Unit columns, best first; q is at most K - 1.
    criteria, explained : (q,) arrays
        J along each direction, and its share of their sum.
    w, direction, criterion, offset
        Two classes: Sw⁻¹ (m1 - m2), its unit vector, J, and the offset for which
        ``direction @ x + offset > 0`` means the first class.
    model : BayesModel
        Makes the same decisions from the original features; it can be saved and evaluated.
    """

    statistics: ClassStatistics
    method: "FisherMethod"
    priors: Array
    pca: int | None
    directions: Array
    criteria: Array
    spread: Array
    """The within-class standard deviation along each direction."""
    pooled: Covariance
    notices: tuple[Notice, ...]

    @property
    def threshold(self) -> str:
        return self.method.threshold

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.statistics.classes

    @property
    def features(self) -> tuple[str, ...]:
        return self.statistics.schema.features

    @property
    def counts(self) -> Array:
        return self.statistics.moments.count

    @property
    def means(self) -> Array:
        return self.statistics.moments.mean

    @property
    def within(self) -> Array:
        return self.statistics.moments.scatter.sum(axis=0)

    @property
    def between(self) -> Array:
        if len(self.classes) > 2:
            return self.statistics.moments.between
        gap = self.means[0] - self.means[1]
        return np.outer(gap, gap)

    @property
    def explained(self) -> Array:
        return self.criteria / self.criteria.sum()

    @property
    def projected_means(self) -> Array:
        """The class means along the directions, as (K, q)."""
        return self.means @ self.directions

    def _two_classes(self, name: str) -> None:
        if len(self.classes) != 2:
            raise AttributeError(f"{name} exists for two classes only. Use .directions.")

    @property
    def direction(self) -> Array:
        self._two_classes("direction")
        return self.directions[:, 0]

    @property
    def criterion(self) -> float:
        self._two_classes("criterion")
        return float(self.criteria[0])

    @property
    def w(self) -> Array:
        self._two_classes("w")
        return self.direction * self.criterion / ((self.means[0] - self.means[1]) @ self.direction)

    @property
    def offset(self) -> float:
        self._two_classes("offset")
        # The "gaussian" rule has a second boundary far out, where the wider class wins again.
        for region in self.regions()[1:]:
            if region.action == self.classes[0]:
                return -region.low
        return math.inf if self.regions()[0].action == self.classes[0] else -math.inf

    def with_threshold(self, threshold: str) -> "Fisher":
        """The same directions under another threshold rule.

        Parameters
        ----------
        threshold : {"bayes", "midpoint", "weighted", "gaussian"}

        Returns
        -------
        Fisher
        """
        method = replace(self.method, threshold=threshold).checked(self.classes)
        if threshold == "gaussian" and self.statistics.moments.kind != "full":
            raise InputError(
                "These classes are too wide to switch to that threshold.", "Fit again with it."
            )
        return replace(self, method=method)

    @cached_property
    def _centred(self) -> list[Gaussian]:
        """The classes along the directions, measured from the overall mean."""
        moments = self.statistics.moments
        projected = moments.project(self.directions, moments.centre)
        if self.threshold == "gaussian":
            schema = Schema(len(self.criteria))
            return plan_covariances(projected, schema, "qda", ddof=self.method.ddof).gaussians(
                projected
            )
        means = projected.mean
        if self.threshold == "weighted":
            means = means - means.mean(axis=0)
        shared = Covariance(np.diag(self.spread**2))
        return [Gaussian.of(mean, shared) for mean in means]

    @property
    def _learner(self) -> Learner:
        return Learner(self.method, named(self.classes, self.priors))

    @cached_property
    def projected_model(self) -> BayesModel:
        """The rule as a model of `project(X)`."""
        shift = self.statistics.moments.centre @ self.directions
        moved = [Gaussian.of(g.mean + shift, g.covariance) for g in self._centred]
        schema = Schema(len(shift), tuple(f"y{j + 1}" for j in range(len(shift))))
        return BayesModel.of(ClassDensities(moved), schema, self._learner.policy(self.classes))

    @cached_property
    def model(self) -> BayesModel:
        return self._learner.model(
            self.fit(),
            self.classes,
            self.statistics.schema,
            self.statistics.angles,
            self.statistics.columns,
        )

    @documented("Fit")
    def fit(self) -> Fit:
        """The rule as class densities over the original features."""
        # Gaussians that differ along the directions alone have the projection's posteriors.
        moments, pooled = self.statistics.moments, self.pooled.values
        along = self.directions.T @ pooled @ self.directions
        lift = np.linalg.solve(along, self.directions.T @ pooled)
        lifted = {
            cov: Covariance(pooled + lift.T @ (cov.values - along) @ lift, self.pooled.used)
            for cov in {g.covariance for g in self._centred}
        }
        densities = [
            Gaussian.of(moments.centre + g.mean @ lift, lifted[g.covariance]) for g in self._centred
        ]
        return Fit(ClassDensities(densities), moments.count, moments.mean, self.notices)

    @documented("(n, q) array")
    def project(self, X: Any) -> Array:
        """``X @ directions``, as (n, q). A missing value takes its conditional mean."""
        schema, centre = self.statistics.schema, self.statistics.moments.centre
        rows = schema.rows(X)
        out = np.empty((rows.shape[0], len(self.criteria)))

        def work(span: slice) -> None:
            block = np.asarray(rows[span], dtype=np.float64)
            if not np.isfinite(np.matmul(block, self.directions, out=out[span]).sum()):
                if np.isinf(block).any():
                    schema.refuse_infinity(rows)
                residuals = block - centre
                Gaps(np.isnan(block)).fill(residuals, self.pooled)
                out[span] = (residuals + centre) @ self.directions

        each_block(work, len(out), block_rows(schema.size))
        return out

    @documented("(n,) array")
    def scores(self, X: Any) -> Array:
        """Two classes: ``direction @ x + offset`` for each row."""
        return self.project(X)[:, 0] + self.offset

    @documented("list of Region")
    def regions(self, loss: Loss | None = None) -> list[Region]:
        """With one direction: the decision intervals along it."""
        return self.projected_model.regions(loss)

    @documented("(n,) array of actions")
    def decide(self, X: Any, loss: Loss | None = None) -> Array:
        """The class of each row, or under `loss` the action of least risk."""
        return self.model.decide(X, loss)

    def __repr__(self) -> str:
        criteria = ", ".join(f"{j:.6g}" for j in self.criteria)
        return f"<Fisher: {len(self.classes)} classes, J {criteria}, threshold {self.threshold}>"


@dataclass(frozen=True, kw_only=True)
class FisherMethod(MomentMethod):
    """Fisher's directions, and a rule for the offset along them."""

    name = "fisher"
    title = Message("Fisher's linear discriminant")

    threshold: str = option(
        "RULE",
        Message("bayes (default), midpoint, weighted or gaussian."),
        lambda value, name: one_of(value, OFFSET_RULES, name),
        "bayes",
    )
    pca: int | float | None = option(
        "N", Message("First keep N components, or a share such as 0.95.")
    )

    def options(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def uses_priors(self) -> bool:
        return self.threshold not in ("midpoint", "weighted")

    @property
    def has_closed_form(self) -> bool:
        return not self.pca and self.threshold in ("bayes", "midpoint")

    def moment_kind(self, classes: int, d: int) -> MomentKind:
        # Scatter per class where it is cheap, so that the offset rule can be changed later.
        return "full" if self.threshold == "gaussian" or classes * d * d <= 2**22 else "pooled"

    def plan(self, statistics: ClassStatistics) -> CovariancePlan:
        moments, schema, unmeasured = statistics.moments, statistics.schema, statistics.unmeasured
        return plan_covariances(moments, schema, "lda", ddof=self.ddof, unmeasured=unmeasured)

    def checked(self, classes: tuple[Label, ...]) -> Self:
        """This method, if its offset rule suits these classes."""
        need_two_classes(classes)
        if self.threshold == "weighted" and len(classes) > 2:
            raise InputError(
                "`threshold=weighted` needs two classes.", "Use 'bayes' or 'midpoint'."
            )
        return self

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        return self.fit_statistics(self.statistics(sample))

    def fit_statistics(self, statistics: ClassStatistics) -> Fit:
        return self.discriminant(statistics).fit()

    def discriminant(self, statistics: ClassStatistics, priors: Priors = None) -> Fisher:
        """The directions of the rows that gave `statistics`."""
        classes, schema, remarks = statistics.classes, statistics.schema, list[Notice]()
        self.checked(classes)
        if schema.categories:
            names = listed(schema.features[j] for j in schema.categories)
            raise InputError(
                "Fisher's direction needs numbers, but {names} holds text.",
                "Leave it out.",
                names=names,
            )
        if statistics.gaps:
            statistics, _, remarks = expected_moments(statistics, "lda")
        moments, plan = statistics.moments, self.plan(statistics)
        pooled = within = plan.covariances(moments)[0]
        notices, basis, reduced = plan.notices(moments, classes, schema), None, moments
        if self.pca is not None and pooled.rank:
            basis = _principal_axes(moments, pooled.used, self.pca)
            reduced = moments.project(basis, moments.centre)
            axes = Schema(basis.shape[1], tuple(f"PC{j + 1}" for j in range(basis.shape[1])))
            inner = plan_covariances(reduced, axes, "lda", ddof=self.ddof)
            within = inner.covariances(reduced)[0]
            notices = plan.roles.notices(schema) + inner.notices(reduced, classes, axes)
        directions, criteria = _directions(reduced, within, self.ddof)
        directions = directions if basis is None else basis @ directions
        lengths = np.linalg.norm(directions, axis=0)
        return Fisher(
            statistics=statistics,
            method=self,
            priors=prior_array(priors, classes, moments.count),
            pca=None if basis is None else basis.shape[1],
            directions=directions / lengths,
            criteria=criteria,
            spread=1 / lengths,
            pooled=pooled,
            notices=(*remarks, *notices),
        )


def _directions(moments: Moments, within: Covariance, ddof: int) -> tuple[Array, Array]:
    """Directions of unit within-class variance, and J along each."""
    offsets = within.whiten(moments.mean - moments.centre)
    _, sizes, axes = np.linalg.svd(offsets * np.sqrt(moments.count)[:, None], full_matrices=False)
    q = min(len(offsets) - 1, int((sizes > 1e-13 * sizes[0]).sum()))
    if not q:
        raise InputError(
            "The class means are equal, so no direction separates them.",
            "The density 'qda' can still tell classes apart by their spread.",
        )
    # Each direction points toward the first class.
    axes = axes[:q] * np.where(axes[:q] @ offsets[0] < 0, -1, 1)[:, None]
    criteria = sizes[:q] ** 2 / divisors(moments, ddof)[1]
    if len(offsets) == 2:
        criteria *= (1 / moments.count).sum()
    return (axes @ within.whitening).T, criteria


def _principal_axes(moments: Moments, used: Array, pca: int | float) -> Array:
    total = (moments.scatter.sum(axis=0) + moments.between)[np.ix_(used, used)]
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(total))
    if isinstance(pca, Integral):
        keep = whole(pca, "pca", 1, len(used))
    else:
        share = number(pca, Message("`pca`, as a share of the variance,"), 0, 1, ends=False)
        keep = int(np.searchsorted(variances.cumsum(), share * variances.sum())) + 1
    keep = min(keep, len(variances), round(moments.rows.sum()) - 1)
    basis = np.zeros((len(used), keep))
    basis[used] = axes[:, :keep]
    return basis
