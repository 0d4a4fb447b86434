"""Gaussian classes: the final model of some methods, and the start of the others."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from minrisk.decision.source import ClassDensities
from minrisk.densities.base import Density
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number
from minrisk.messages import Message, Notice, NoticeKind
from minrisk.methods.base import Fit, Learner, MomentDensity, option
from minrisk.methods.covariances import CovariancePlan, Shape, plan_covariances
from minrisk.methods.folds import InnerFolds
from minrisk.methods.incomplete import expected_moments
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array
from minrisk.numerics.moments import MomentKind, Moments
from minrisk.numerics.rank import full_rank_factor, resolution
from minrisk.progress import track

# "naive" looks for redundant columns up to this width; past it the search would cost far
# more than the fit.
NAIVE_SEARCH_WIDTH = 512
_MOST_JUDGED_ROWS = 10_000
SHARES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0)
_CHOSE = NoticeKind("chose-options", "Held-out rows chose {options}.")


@dataclass(frozen=True)
class GaussianEstimate:
    """Class moments with the plan that turns them into Gaussians."""

    statistics: ClassStatistics
    plan: CovariancePlan
    remarks: tuple[Notice, ...] = ()

    @property
    def moments(self) -> Moments:
        return self.statistics.moments

    def gaussians(self) -> list[Gaussian]:
        """One Gaussian per class."""
        return self.plan.gaussians(self.moments)

    def fit(self, densities: Iterable[Density] = (), *notices: Notice) -> Fit:
        """The Gaussians, or other `densities` that grew from them, with all that is to be said."""
        repairs = self.plan.notices(self.moments, self.statistics.classes, self.statistics.schema)
        source = ClassDensities(densities or self.gaussians())
        return Fit(
            source, self.moments.count, self.moments.mean, [*self.remarks, *repairs, *notices]
        )

    def borrowed(self) -> tuple[Array, Array]:
        """For "qda": each class's share of its own spread, and what the repairs add to that."""
        keep = 1 - self.plan.blend(self.moments)
        own = self.plan.shares(self.moments)[0][:, None, None] * self.moments.scatter
        return keep, self.plan.matrices(self.moments) - own


def _share(value: object, name: str) -> None:
    if not (isinstance(value, str) and value == "auto"):
        number(value, Message("`{name}`, unless it is 'auto',", name=name), 0, 1)


@dataclass(frozen=True, kw_only=True)
class Lda(MomentDensity):
    """Gaussians with one pooled covariance."""

    name = "lda"
    title = Message("normal densities with one pooled covariance (LDA)")

    shrinkage: float | str | None = option(
        "0..1|auto", Message("How far each covariance moves toward its diagonal."), _share
    )

    @property
    def _open(self) -> list[str]:
        """The shares that are left for the data to choose."""
        return [name for name, value in vars(self).items() if isinstance(value, str)]

    @property
    def chooses(self) -> bool:
        return bool(self._open)

    @property
    def has_closed_form(self) -> bool:
        return True

    def moment_kind(self, classes: int, d: int) -> MomentKind:
        return "pooled"

    def _shares(self) -> dict[str, Any]:
        return {name: float(getattr(self, name, 0) or 0) for name in ("shrinkage", "pooling")}

    def plan(self, statistics: ClassStatistics) -> CovariancePlan:
        moments, schema, shape = statistics.moments, statistics.schema, cast(Shape, self.name)
        return plan_covariances(moments, schema, shape, ddof=self.ddof, **self._shares())

    def estimate(self, statistics: ClassStatistics) -> GaussianEstimate:
        """The estimate from these statistics, by EM if some rows have gaps."""
        if not statistics.gaps:
            return GaussianEstimate(statistics, self.plan(statistics))
        expected, needed, remarks = expected_moments(statistics, cast(Shape, self.name))
        return GaussianEstimate(
            expected, replace(needed, ddof=self.ddof, **self._shares()), tuple(remarks)
        )

    def fit_moments(self, statistics: ClassStatistics) -> Fit:
        return self.estimate(statistics).fit()

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        if not (names := self._open):
            return super().fit(sample, learner)
        # One share at a time, by the Brier score, which is smoother than the error rate.
        folds, turns = InnerFolds.of(sample, _MOST_JUDGED_ROWS), names + names[:-1]
        policy = learner.policy(sample.classes, sample.counts)

        def brier(shares: dict[str, Any]) -> float:
            logs = folds.held_out(replace(self, **shares))
            return round(folds.trial(self.name, logs, policy).brier, 9)

        shares: dict[str, Any] = dict.fromkeys(names, 0.1)
        for name in track(turns, len(turns)):
            tried = ({**shares, name: share} for share in SHARES)
            shares = min(tried, key=brier)
        fit = replace(self, **shares).fit(sample, learner)
        chosen = ", ".join(f"{name}={share:g}" for name, share in shares.items())
        return replace(fit, notices=[_CHOSE(options=chosen), *fit.notices])


@dataclass(frozen=True, kw_only=True)
class Qda(Lda):
    """Gaussians with a covariance for each class."""

    name = "qda"
    title = Message("a normal density with its own covariance for each class (QDA)")

    pooling: float | str | None = option(
        "0..1|auto", Message("How far each covariance moves toward the pooled one."), _share
    )

    def moment_kind(self, classes: int, d: int) -> MomentKind:
        return "full"


@dataclass(frozen=True, kw_only=True)
class Naive(Qda):
    """Gaussians with independent features."""

    name = "naive"
    title = Message("normal densities with independent features (naive Bayes)")

    def moment_kind(self, classes: int, d: int) -> MomentKind:
        return "diagonal" if d > NAIVE_SEARCH_WIDTH else "full"

    def statistics(self, sample: Sample) -> ClassStatistics:
        n, d = sample.X.rows.shape
        if d <= NAIVE_SEARCH_WIDTH and n > 2_000 and not sample.schema.categories:
            # Columns that are independent on a few rows are independent on all.
            probe = np.array(sample.X.rows[:: max(1, n // (2 * d + 32))], dtype=np.float64)
            with np.errstate(all="ignore"):
                noise = resolution(probe[0]) * len(probe)
                probe -= probe.mean(axis=0)
                if full_rank_factor(probe.T @ probe, noise) is not None:
                    return ClassStatistics.of(sample, "diagonal")
        return super().statistics(sample)


def gaussian_start(sample: Sample, method: Lda) -> GaussianEstimate:
    """The estimate of numeric rows that another density starts from."""
    return method.estimate(method.statistics(sample))
