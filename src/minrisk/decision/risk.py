"""The error rates and risk that a rule has if the model is true."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from minrisk.decision.policy import Policy
from minrisk.decision.regions import partition
from minrisk.decision.source import Source, map_scores
from minrisk.densities.base import mass_from_tails
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Schema
from minrisk.messages import InputError, Message
from minrisk.numerics import Array
from minrisk.numerics.blocks import single_threaded_blas
from minrisk.numerics.quadratic_form import tails
from minrisk.progress import track

_REPLICATES, _USUAL_POWER = 8, 8
_MOST_KEPT, _MOST_SCORES = 2**24, 2**27
_T_QUANTILE = 3.5  # Student's t at 99%, for 7 degrees of freedom.


@dataclass(frozen=True)
class BayesRisk:
    """The expected loss of a rule.

    Attributes
    ----------
    risk : float
    error : float
        The probability of deciding a wrong class. Other actions, such as reject, are no error.
    confusion : (K, A) array
        P(action | class), with the truth in rows.
    tolerance : float
        A bound on the numerical error of `risk` and of each rate.
    method : str
        "intervals" for one feature, "generalised chi-square" for two Gaussian classes, and
        otherwise "quasi-Monte Carlo", whose tolerance is a 99% bound.
    """

    risk: float
    error: float
    confusion: Array
    tolerance: float
    method: str
    classes: tuple[Label, ...]
    actions: tuple[Label, ...]

    @classmethod
    def of(cls, policy: Policy, confusion: Array, tolerance: float, method: str) -> Self:
        """The risk of a policy that has these rates."""
        risk = float(policy.priors @ policy.class_risks(confusion))
        error = float(policy.priors @ (confusion * policy.wrong).sum(axis=1))
        tolerance *= max(1.0, float(np.abs(policy.costs).max()))
        return cls(risk, error, confusion, tolerance, method, policy.classes, policy.actions)


def risk_function(source: Source) -> Callable[[Policy], BayesRisk]:
    """A function from any policy to its risk, by the most exact method that the densities allow.

    Work that all policies share is done once.
    """
    source.densities_for(Message("exact rates"))
    if source.size == 1:
        return partial(_by_intervals, source)
    if len(pair := source.gaussians) == 2:
        return partial(_by_chi_square, [_log_ratio_form(pair[0], pair[1], g) for g in pair])
    return _Sampled(source)


def _by_intervals(source: Source, policy: Policy) -> BayesRisk:
    edges, actions = partition(source, policy)
    rates = np.array(
        [np.bincount(actions, d.mass(edges), len(policy.actions)) for d in source.densities]
    )
    return BayesRisk.of(
        policy, rates, max(1e-10, float(np.abs(rates.sum(axis=1) - 1).max())), "intervals"
    )


def _log_ratio_form(a: Gaussian, b: Gaussian, truth: Gaussian) -> tuple[Array, Array, float]:
    """log a(x) - log b(x) as a sum over independent standard normals, for x from `truth`."""
    factor = truth.covariance.colour(np.eye(truth.size))
    A, B = (g.covariance.whiten(factor) for g in (a, b))
    p, q = (g.covariance.whiten(truth.mean - g.mean) for g in (a, b))
    square, axes = np.linalg.eigh((B @ B.T - A @ A.T) / 2)
    return square, (B @ q - A @ p) @ axes, (q @ q - p @ p) / 2 + a.log_peak - b.log_peak


def _by_chi_square(forms: list[tuple[Array, Array, float]], policy: Policy) -> BayesRisk:
    rungs, steps = policy.ladder()
    rates, tolerance = np.zeros((2, len(policy.actions))), 1e-10
    for row, (square, linear, constant) in zip(rates, forms, strict=True):
        if not (square.any() or linear.any()):
            row[policy.choose(np.zeros((2, 1)))] = 1
            continue
        below, above, errors = np.transpose(
            [
                tails(square, linear, constant - step)
                if np.isfinite(step)
                else (step > 0, step < 0, 0)
                for step in (-np.inf, *steps, np.inf)
            ]
        ).astype(float)
        row[rungs] = np.maximum(mass_from_tails(below, above), 0)
        tolerance = max(tolerance, float(errors.sum()))
    return BayesRisk.of(policy, rates, tolerance, "generalised chi-square")


class _Sampled:
    """Scrambled Sobol points from each class, in replicates whose spread gives the error."""

    def __init__(self, source: Source) -> None:
        self.source, self.densities = source, source.densities
        K = len(self.densities)
        # As many points as about a second's work allows; a block is a unit of work.
        affordable = 2_000 * source.step / (K * _REPLICATES * 8)
        # Every class scores the points of every other, so hundreds of them get few points each.
        least = np.clip(np.log2(_MOST_SCORES / (K * K * _REPLICATES)), 2, _USUAL_POWER)
        self.power = int(np.clip(np.log2(affordable), least, 14))
        self.kept: dict[int, Array] = {}
        self.plain: dict[int, Array] = {}
        # With many classes, scores are worth their memory only once a second rule is rated.
        self.room = K if K <= 8 else 0

    def _points(self, draws: int, random: np.random.Generator) -> Array:
        from scipy.stats import qmc

        if self.power >= _USUAL_POWER:
            return np.asarray(qmc.Sobol(draws, rng=random).random_base2(self.power) + 2.0**-31)
        # Scrambling so few points would cost more than scoring them, so they are only shifted.
        if draws not in self.plain:
            self.plain[draws] = qmc.Sobol(draws, scramble=False).random_base2(self.power)
        return (self.plain[draws] + random.random(draws)) % 1

    def _scores(self, k: int) -> Array:
        density, random = self.densities[k], np.random.default_rng(k)
        runs = []
        for _ in range(_REPLICATES):
            try:
                runs.append(density.from_uniform(self._points(density.draws, random)))
            except InputError:
                runs.append(density.sample(2**self.power, seed=random))
        scores = np.empty((len(self.densities), _REPLICATES * 2**self.power))
        flat = np.zeros((len(scores), 1))
        with single_threaded_blas():
            map_scores(self.source, Schema(density.size), np.concatenate(runs), flat, scores)
        return scores

    def __call__(self, policy: Policy) -> BayesRisk:
        rates, spread = [], 0.0
        for k in track(range(len(self.densities)), len(self.densities)):
            if k < self.room and k not in self.kept:
                self.kept[k] = self._scores(k)
            scores = self.kept[k] if k in self.kept else self._scores(k)
            chosen = policy.choose(scores)
            runs = chosen.reshape(_REPLICATES, -1)
            shares = [np.bincount(r, minlength=len(policy.actions)) / len(r) for r in runs]
            rates.append(np.mean(shares, axis=0))
            spread = max(spread, np.std(shares, axis=0, ddof=1).max() / np.sqrt(_REPLICATES))
        self.room = _MOST_KEPT // scores.size
        # The second term covers a region so small that no point fell in it.
        tolerance = _T_QUANTILE * spread + 5 / len(chosen)
        return BayesRisk.of(policy, np.array(rates), float(tolerance), "quasi-Monte Carlo")
