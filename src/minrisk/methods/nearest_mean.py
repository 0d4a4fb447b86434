"""The nearest-mean, or minimum-distance, classifier."""

from dataclasses import dataclass

import numpy as np

from minrisk.decision.source import ClassDensities
from minrisk.densities.gaussian import Gaussian
from minrisk.messages import Message
from minrisk.methods.base import Fit, MomentDensity
from minrisk.methods.gaussians import Naive
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.moments import MomentKind


@dataclass(frozen=True, kw_only=True)
class NearestMean(MomentDensity):
    """Gaussians with one variance for all classes and columns, so distances are Euclidean."""

    name = "nearest-mean"
    title = Message("the nearest class mean")
    principle = (
        Message(
            r"If every class has the covariance $\sigma^2 I$, then with equal priors the "
            "nearest mean decides:"
        ),
        r"g_i(x) = -\frac{\left(x - \mu_i\right)^{T} \left(x - \mu_i\right)}{2\sigma^2}"
        r" + \ln P(\omega_i)",
    )
    default_priors = "equal"

    def moment_kind(self, classes: int, d: int) -> MomentKind:
        return "diagonal"

    def fit_moments(self, statistics: ClassStatistics) -> Fit:
        start = Naive(ddof=self.ddof, pooling=1.0).estimate(statistics)
        pooled = start.gaussians()[0].covariance
        used = ~(start.plan.roles.constant | start.plan.roles.unmeasured)
        shared = Covariance(
            np.full(len(used), pooled.values[used].mean() if used.any() else 1), used
        )
        source = ClassDensities(Gaussian.of(mean, shared) for mean in start.moments.mean)
        return Fit(source, start.moments.count, start.moments.mean, start.remarks)
