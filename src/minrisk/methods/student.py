"""Student t classes: fitted to resist outliers, or predictive."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from minrisk.densities.gaussian import Gaussian
from minrisk.densities.student import StudentT, student_log_density
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number
from minrisk.messages import Message
from minrisk.methods.base import DensityMethod, Fit, option
from minrisk.methods.em import ClassRows, Expectation, expect, settled
from minrisk.methods.gaussians import Qda, gaussian_start
from minrisk.methods.incomplete import MAX_ROUNDS, rows_by_class
from minrisk.methods.scales import at_least, variance_floor
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance
from minrisk.progress import track

DOF_RANGE = (1.0, 200.0)


_PRINCIPLE = (
    Message(
        r"Student's t density has heavier tails than the normal, the more so the smaller $\nu$ is:"
    ),
    r"p(x \mid \omega_i) \propto \left(1 + \frac{\left(x - \mu_i\right)^{T} \Sigma_i^{-1} "
    r"\left(x - \mu_i\right)}{\nu_i}\right)^{-\left(\nu_i + d\right)/2}",
)


@dataclass(frozen=True, kw_only=True)
class StudentMethod(DensityMethod):
    """Maximum likelihood by EM."""

    name = "t"
    title = Message("Student t densities")
    principle = _PRINCIPLE

    dof: float | None = option(
        "NU",
        Message("The degrees of freedom; by default estimated for each class."),
        partial(number, low=0, ends=False),
    )

    def fit_numeric(self, sample: Sample) -> Fit:
        start = gaussian_start(sample, Qda(ddof=self.ddof))
        floor, classes = variance_floor(sample, start), rows_by_class(sample)
        jobs = zip(classes, start.gaussians(), *start.borrowed(), strict=True)
        return start.fit([_student(*job, floor, self.dof) for job in track(jobs, len(classes))])


def _student(
    rows: ClassRows, core: Gaussian, keep: float, borrowed: Array, floor: Array, given: float | None
) -> StudentT:
    # A repaired class has too few rows to say anything about its tails.
    free, dof = given is None and keep == 1, given or 4.0
    for turn in range(MAX_ROUNDS):
        step = expect(rows, [core], dof=dof)
        # Dividing by the sum of the weights has the same fixed point as by n, and is quicker.
        scale = keep * step.moments.scatter / step.moments.count[0] + borrowed
        covariance = Covariance(at_least(scale, floor)[0], core.covariance.used)
        before, core = core, Gaussian.of(step.moments.mean[0], covariance)
        if free and turn:
            dof = _likeliest_dof(step)
        if turn > 1 and settled([before], [core], 1e-7):
            break
    return StudentT.restore(core, dof)


def _likeliest_dof(step: Expectation) -> float:
    from scipy.optimize import brentq

    @cache
    def slope(log_dof: float) -> float:
        low, high = np.exp([log_dof - 1e-3, log_dof + 1e-3])
        return float(
            sum(
                w @ (student_log_density(m, high) - student_log_density(m, low))
                for m, w in step.measured
            )
        )

    low, high = np.log(DOF_RANGE)
    if slope(high) >= 0:
        return DOF_RANGE[1]
    return DOF_RANGE[0] if slope(low) <= 0 else float(np.exp(brentq(slope, low, high, xtol=1e-9)))


@dataclass(frozen=True, kw_only=True)
class Predictive(DensityMethod):
    """The density of a new row once the unknown mean and covariance are integrated out.

    Under the prior |Σ|^(-(d + 1) / 2) it is a t with n - d degrees of freedom and the scale
    S (n + 1)(n - 1) / (n (n - d)). A repaired class counts its d imagined rows too.
    """

    name = "predictive"
    title = Message("Bayesian predictive densities")
    principle = _PRINCIPLE

    def fit_numeric(self, sample: Sample) -> Fit:
        start = gaussian_start(sample, Qda())
        sizes = start.moments.count / start.moments.usual_weight
        return start.fit(map(_predictive, start.gaussians(), sizes, start.plan.singular))


def _predictive(g: Gaussian, count: float, repaired: bool) -> StudentT:
    d = g.covariance.rank
    n = count + (d + 1) * (repaired or count <= d)
    scale = Covariance(g.cov * (n + 1) * (n - 1) / (n * (n - d)), g.covariance.used)
    return StudentT.restore(Gaussian.of(g.mean, scale), n - d)
