"""The usual mistakes, each as a change to the right way of solving a part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.source import ClassDensities
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import named
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.methods.base import Learner
from minrisk.numerics import Array
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.logs import softmax
from minrisk.study.problem import Problem


@dataclass(frozen=True)
class Attempt:
    """A way to solve `part`: the right one, or one with the named `mistakes`."""

    part: Problem
    model: BayesModel
    loss: Loss | None
    mistakes: tuple[str, ...] = ()

    def posterior(self) -> Array:
        """(n, K)."""
        posterior = self.model.posterior(self.part.rows)
        if "underflow" in self.mistakes:
            lost = ~np.exp(np.minimum(self.model.log_likelihood(self.part.rows), 0)).any(axis=1)
            posterior[lost] = np.nan
        return posterior

    def boundaries(self) -> Array:
        """One feature: where the action changes."""
        cuts = np.array([region.low for region in self.model.regions(self.loss)[1:]])
        if "one_boundary" in self.mistakes and len(cuts) == 2:
            middle = np.mean([g.mean[0] for g in self.model.source.gaussians])
            return cuts[[np.abs(cuts - middle).argmin()]]
        return cuts

    def reachable(self, cuts: Array) -> Array:
        """The boundaries within ten standard deviations of a class; no sample meets the others."""
        near = [np.abs(cuts - g.mean[0]) < 10 * g.sd[0] for g in self.model.source.gaussians]
        return cuts[np.any(near, axis=0)] if near else cuts

    def decisions(self) -> Array:
        """Positions in the actions; -1 where a program has nothing to go by."""
        policy, rows = self.model.policy(self.loss), self.part.rows
        if "higher_risk" in self.mistakes:
            return self.model.risk(rows, self.loss).argmax(axis=1)
        if "one_boundary" in self.mistakes and rows and len(cuts := self.boundaries()) == 1:
            sides = self.model.scores(cuts + np.array([-1e-6, 1e-6]) * (1 + abs(cuts)))
            return sides.choose(policy)[(rows.array()[:, 0] > cuts[0]).astype(int)]
        # Between two zeros, the order of a program's branches decides.
        lost = np.isnan(self.posterior()[:, 0])
        return np.where(lost, -1, self.model.scores(rows).choose(policy))


def _with_priors(attempt: Attempt, priors: Array) -> Attempt:
    return replace(attempt, model=attempt.model.with_priors(named(attempt.model.classes, priors)))


def _respread(attempt: Attempt, power: float) -> Attempt | None:
    model = attempt.model
    if attempt.part.only_fisher or not model.source.gaussians:
        return None
    source = ClassDensities(
        Gaussian.of(
            g.mean, Covariance(g.cov * np.outer(g.sd, g.sd) ** (power - 1), g.covariance.used)
        )
        for g in model.source.gaussians
    )
    return replace(attempt, model=BayesModel.of(source, model.schema, model.policy()))


def _is_square(attempt: Attempt) -> bool:
    """Whether there is a loss whose actions are the classes."""
    if attempt.loss is None:
        return False
    right = attempt.model.policy(attempt.loss).right
    return len(attempt.loss.actions) == len(right) and bool(right.any(axis=1).all())


def _transposed(attempt: Attempt) -> Attempt | None:
    loss = attempt.loss
    if loss is None or not _is_square(attempt):
        return None
    costs = loss.matrix(loss.actions)
    return replace(attempt, loss=Loss.from_matrix(costs, classes=loss.actions, rows="truth"))


def _other_divisor(attempt: Attempt) -> Attempt | None:
    part = attempt.part
    if part.sample is None or not part.learners[0].mergeable:
        return None
    method = part.learners[0].method
    learner = Learner(replace(method, ddof=1 - method.ddof), attempt.model.stated_priors)
    return replace(attempt, model=learner.fit(part.sample, sketch=False))


def _no_factor(attempt: Attempt) -> Attempt | None:
    if attempt.part.only_fisher or not (gaussians := attempt.model.source.gaussians):
        return None
    logs = attempt.model.policy().log_priors[:, 0] - [g.log_peak for g in gaussians]
    return _with_priors(attempt, softmax(logs))


def _two_on_a_line(attempt: Attempt) -> Attempt | None:
    gaussians = attempt.model.source.gaussians
    return attempt if len(gaussians) == 2 and gaussians[0].size == 1 else None


def _swapped(attempt: Attempt) -> Attempt:
    return _with_priors(attempt, attempt.model.priors[::-1])


# A refit comes first, so that a second mistake builds on it.
_CHANGES: dict[str, Callable[[Attempt], Attempt | None]] = {
    "divisor": _other_divisor,
    "variance_as_sd": lambda a: _respread(a, 2),
    "sd_as_variance": lambda a: _respread(a, 0.5),
    "transposed_loss": _transposed,
    "no_loss": lambda a: replace(a, loss=None) if _is_square(a) else None,
    "one_boundary": _two_on_a_line,
    "prior_sign": lambda a: _swapped(a) if a.part.only_fisher else None,
    "swapped_priors": lambda a: None if a.part.only_fisher else _swapped(a),
    "no_priors": lambda a: replace(a, model=a.model.with_priors("equal")),
    "no_factor": _no_factor,
    "higher_risk": lambda a: a,
    "underflow": lambda a: a,
}


def mistaken(right: Attempt, count: int) -> Iterator[Attempt]:
    """Every attempt that makes `count` of the mistakes."""
    for names in combinations(_CHANGES, count):
        attempt: Attempt | None = right
        try:
            for name in names:
                attempt = attempt and _CHANGES[name](attempt)
        except InputError:
            continue  # This mistake gives no model at all.
        if attempt:
            yield replace(attempt, mistakes=names)


def describe(mistake: str) -> str:
    """A mistake in words."""
    return {
        "divisor": tr("n and n - 1 are mixed up in the variance"),
        "variance_as_sd": tr("the variance is used as the standard deviation"),
        "sd_as_variance": tr("the standard deviation is used as the variance"),
        "transposed_loss": tr("the loss table is transposed"),
        "no_loss": tr("the losses are left out, which gives the minimum-error rule"),
        "one_boundary": tr("there is one boundary where there should be two"),
        "prior_sign": tr("the prior correction of the threshold has the wrong sign"),
        "swapped_priors": tr("the priors are swapped"),
        "no_priors": tr("the priors are left out"),
        "no_factor": tr("the density's factor 1/σ is dropped"),
        "ones": tr("1 is meant as the first class (alone it means the positive one: write ω1)"),
        "higher_risk": tr("the action with the higher risk is chosen (or the codes are reversed)"),
        "underflow": tr("the density underflows to 0 before its logarithm is taken"),
        "no_within": tr("the means' difference is not multiplied by the inverse of Sw"),
        "not_inverted": tr("Sw is used in place of its inverse"),
        "covariance_sum": tr("Sw adds up covariances, not scatter matrices"),
    }[mistake]
