"""The normal density, and the fast paths that score several together."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from minrisk.densities.base import Density, Scorer, mass_from_tails, standard_grid
from minrisk.inputs.values import finite_array
from minrisk.messages import InputError
from minrisk.numerics import LARGEST_TERM, Array, frozen
from minrisk.numerics.blocks import block_rows
from minrisk.numerics.covariance import Covariance
from minrisk.numerics.few_gaps import FewGaps
from minrisk.numerics.gaps import Gaps, Marginal, marginal
from minrisk.numerics.rank import full_rank_factor

LOG_2PI = math.log(2 * math.pi)


class Gaussian(Density, kind="gaussian"):
    """A normal density in any number of dimensions.

    Parameters
    ----------
    mean : number or (d,) array
    var, sd : number or (d,) array
        Variances, or standard deviations, of independent features.
    cov : (d, d) array
        A positive-definite covariance matrix. Give exactly one of `var`, `sd` and `cov`.

    Examples
    --------
    >>> Gaussian(-2, sd=0.5).cov
    array([[0.25]])
    """

    def __init__(self, mean: Any, *, var: Any = None, sd: Any = None, cov: Any = None) -> None:
        self._mean = np.atleast_1d(finite_array(mean, "mean").squeeze())
        if self._mean.ndim != 1 or not self._mean.size:
            raise InputError(
                "mean must be a number or a flat list.", "Give one number per feature."
            )
        self.size = len(self._mean)
        self.covariance = covariance_from(self.size, var=var, sd=sd, cov=cov)

    @classmethod
    def of(cls, mean: Array, covariance: Covariance) -> Self:
        """A Gaussian from parts that are already checked.

        Parameters
        ----------
        mean : (d,) array
        covariance : Covariance

        Returns
        -------
        Gaussian
        """
        self = cls.__new__(cls)
        self._mean, self.size, self.covariance = frozen(mean), len(mean), covariance
        return self

    def state(self) -> dict[str, Any]:
        return {"mean": self.mean, "covariance": self.covariance}

    @classmethod
    def restore(cls, mean: Any, covariance: Covariance) -> Self:
        return cls.of(finite_array(mean, "mean").reshape(len(covariance.values)), covariance)

    @property
    def mean(self) -> Array:
        """The mean, as (d,)."""
        return self._mean

    @property
    def cov(self) -> Array:
        """The covariance matrix, as (d, d)."""
        return self.covariance.matrix

    @property
    def sd(self) -> Array:
        """Each feature's standard deviation, as (d,)."""
        return np.sqrt(self.covariance.variances)

    @property
    def log_peak(self) -> float:
        """The log density at the mean."""
        return -(self.covariance.log_det + self.covariance.rank * LOG_2PI) / 2

    def measure(self, block: Array) -> Marginal:
        """Each row's squared Mahalanobis distance over its observed columns."""
        return marginal(block - self.mean, self.covariance, Gaps.of(block))

    def score(self, block: Array) -> Array:
        return gaussian_log_density(self.measure(block))

    def unusual(self, block: Array, level: float, count: float) -> Array:
        measured, dof = self.measure(block), min(1e9, max(3, count - self.covariance.rank))
        # Estimated from few rows, the class may well be wider than it looks.
        limits = distance_limits(self.size, level, dof) * (1 + (self.covariance.rank + 1) / dof)
        return measured.distance > limits[measured.observed]

    def from_uniform(self, uniform: Array) -> Array:
        return self.mean + self.covariance.colour(standard_normal(uniform))

    def mass(self, edges: Array) -> Array:
        from scipy.special import ndtr

        z = (edges - self.mean[0]) / (self.sd[0] or 1)
        return mass_from_tails(ndtr(z), ndtr(-z))

    def landmarks(self) -> Array:
        return self.mean[0] + self.sd[0] * standard_grid()

    @classmethod
    def scorer(cls, densities: Sequence[Self]) -> Scorer:

        return gaussian_scorer(densities)

    def __repr__(self) -> str:
        if self.size == 1:
            return f"Gaussian({self.mean[0]:.6g}, var={self.covariance.variances[0]:.6g})"
        return f"<Gaussian of {self.size} features>"


def gaussian_log_density(measured: Marginal) -> Array:
    """The normal log density of measured rows."""
    return -(measured.distance + measured.log_det + measured.observed * LOG_2PI) / 2


@lru_cache(maxsize=256)
def distance_limits(size: int, level: float, dof: float) -> Array:
    """The squared distance that a share `level` of a t density exceeds, in 0 to `size` columns."""
    from scipy.special import fdtri

    columns = np.arange(1, size + 1)
    return np.concatenate([[np.inf], columns * fdtri(columns, dof, 1 - level)])


def standard_normal(uniform: Array) -> Array:
    """Normal quantiles, kept finite at 0 and 1."""
    from scipy.special import ndtri

    return ndtri(np.clip(uniform, 2.0**-54, 1 - 2.0**-53))


def covariance_from(d: int, *, var: Any = None, sd: Any = None, cov: Any = None) -> Covariance:
    """Check a spread that the user gave in exactly one of three ways."""
    given = {name: v for name, v in {"var": var, "sd": sd, "cov": cov}.items() if v is not None}
    if len(given) != 1:
        raise InputError(
            "The spread is missing, or is given twice.",
            "Give exactly one of `var` (variance), `sd` (standard deviation) and `cov` "
            "(matrix). In the textbooks' N(μ, σ²) the second number is the variance.",
        )
    [(name, spread)] = given.items()
    values = finite_array(spread, name)
    if name != "cov":
        if values.shape not in {(), (1,), (d,)}:
            raise InputError(
                "{name} must be one number or {size}.", "Pass a matrix as `cov`.", name=name, size=d
            )
        with np.errstate(over="ignore"):
            variances = np.broadcast_to(values**2 if name == "sd" else values, d)
        if (values <= 0).any() or not ((variances > 1e-300) & (variances < 1e300)).all():
            raise InputError(
                "{name} must be above 0, and the variance within 1e±300.",
                "Correct it, or change the feature's unit.",
                name=name,
            )
        return Covariance(variances)
    values = np.atleast_2d(values)
    if values.shape != (d, d):
        raise InputError(
            "cov must be {d} x {d} to match the mean, not {shape}.",
            "Give a row and a column for each feature.",
            d=d,
            shape=values.shape,
        )
    scale = np.sqrt(np.abs(values.diagonal()))
    if (np.abs(values - values.T) > 1e-8 * np.outer(scale, scale)).any():
        raise InputError(
            "cov is not symmetric.", "Check the entries on both sides of the diagonal."
        )
    values = (values + values.T) / 2
    if full_rank_factor(values, np.zeros(d)) is None:
        raise InputError(
            "cov is not positive definite.",
            "Check that the variances are above 0 and the correlations inside ±1, and leave "
            "out features that repeat others.",
        )
    return Covariance(values)


_PANEL = 32


def gaussian_scorer(gaussians: Sequence[Gaussian]) -> Scorer:
    """The fastest path that is accurate for these classes.

    Each fast path measures rows from one common centre. That costs digits when classes lie very
    many standard deviations from it, so each is chosen only when its error stays below 1e-10.
    """
    means = np.array([g.mean for g in gaussians])
    centre = means[0] + (means - means[0]).mean(axis=0)
    offsets = np.array([g.covariance.whiten(g.mean - centre) for g in gaussians])
    with np.errstate(over="ignore"):
        farthest = np.square(offsets).sum(axis=1).max()
    first = gaussians[0].covariance
    if farthest < LARGEST_TERM:
        if all(
            g.covariance is first or np.array_equal(g.covariance.whitening, first.whitening)
            for g in gaussians
        ):
            return Linear(gaussians)
        if all(g.covariance.diagonal for g in gaussians):
            return Diagonal(gaussians, centre, offsets)
    # Whitening subtracts before it squares, so it bears the square of that distance.
    if farthest < LARGEST_TERM**2 and not all(g.covariance.diagonal for g in gaussians):
        return Whitened(gaussians, centre, offsets)
    return Scorer(gaussians)


class _Gaussians(Scorer):
    """Rows with a few gaps are quick too."""

    densities: Sequence[Gaussian]

    @cached_property
    def _few_gaps(self) -> FewGaps | None:
        means, spreads = [g.mean for g in self.densities], [g.covariance for g in self.densities]
        return FewGaps(means, spreads) if FewGaps.suits(spreads) else None

    def exact(self, block: Array) -> Array:
        if self._few_gaps is None:
            return super().exact(block)
        scores = gaussian_log_density(self._few_gaps(block))
        if len(rest := np.flatnonzero(~np.isfinite(scores.sum(axis=0)))):
            scores[:, rest] = super().exact(block[rest])
        return scores


class Linear(_Gaussians):
    """One covariance: each class's log ratio to the first is linear, and the first's is 0."""

    def __init__(self, gaussians: Sequence[Gaussian]) -> None:
        super().__init__(gaussians)
        self.first = first = gaussians[0]
        gaps = np.array([g.mean - first.mean for g in gaussians[1:]])
        self.weights = first.covariance.solve(gaps)
        self.bias = -np.square(first.covariance.whiten(gaps)).sum(axis=1, keepdims=True) / 2
        self.centre: Array | None = first.mean
        if (np.abs(self.weights) @ np.abs(first.mean)).max() < 1e3:
            self.bias -= (self.weights @ first.mean)[:, None]
            self.centre = None
        self.bias = np.vstack([0, self.bias])
        self.step = block_rows(2 * len(gaussians) + first.size // 2)
        self.tile = block_rows(4 * first.size)
        # A matrix product first copies the rows. For a few classes, reading them again from the
        # cache is quicker.
        self.by_class = len(gaps) <= min(5, first.size // 16)

    def __call__(self, block: Array) -> Array:
        return self.joint(block, np.zeros((len(self.densities), 1)))

    def joint(self, block: Array, log_priors: Array) -> Array:
        scores = np.empty((len(self.densities), len(block)))
        scores[0] = 0
        for start in range(0, len(block), self.tile):
            rows, out = block[start : start + self.tile], scores[1:, start : start + self.tile]
            rows = np.asarray(rows, np.float64) if self.centre is None else rows - self.centre
            if self.by_class and len(rows) > 256:
                np.matmul(rows, self.weights[:, :, None], out=out[:, :, None])
            else:
                np.matmul(self.weights, rows.T, out=out)
        scores += self.bias + log_priors
        return scores

    def absolute(self, block: Array) -> Array:
        return self(block) + self.first.score(block)


class Diagonal(Scorer):
    """Independent features: the expanded square is two thin products."""

    def __init__(self, gaussians: Sequence[Gaussian], centre: Array, offsets: Array) -> None:
        super().__init__(gaussians)
        scales = np.array([g.covariance.whitening for g in gaussians])
        self.centre = centre[:, None]
        self.linear = offsets * scales
        self.square = -np.square(scales) / 2
        peaks = np.array([g.log_peak for g in gaussians])
        self.bias = (peaks - np.square(offsets).sum(axis=1) / 2)[:, None]
        self.step = block_rows(2 * len(gaussians) + len(centre))

    def __call__(self, block: Array) -> Array:
        centred = np.subtract(block.T, self.centre, order="C" if len(self.centre) < 8 else "K")
        scores = self.linear @ centred
        scores += self.square @ np.square(centred, out=centred)
        scores += self.bias
        return scores


class Whitened(_Gaussians):
    """Any covariances: all classes are whitened by one product.

    The whitening matrices are triangular, so with many features they are cut into panels
    that skip the zeros. A leading row of ones carries the means.
    """

    def __init__(self, gaussians: Sequence[Gaussian], centre: Array, offsets: Array) -> None:
        super().__init__(gaussians)
        d = len(centre)
        factors = [g.covariance.whitening for g in gaussians]
        square = np.array([A if A.ndim == 2 else np.diag(A) for A in factors])
        stack = np.concatenate([-offsets[:, :, None], square], axis=2) * np.sqrt(0.5)
        height = d if d < 2 * _PANEL else _PANEL if d > 4 * _PANEL else _PANEL // 2
        ends = [(start, min(start + height, d)) for start in range(0, d, height)]
        self.panels = [stack[:, a:b, : b + 1].reshape(-1, b + 1) for a, b in ends]
        # For one row, a call for each panel would cost more than the zeros do.
        self.for_one = [stack.reshape(-1, d + 1)] if stack.size <= 2**17 else self.panels
        self.centre = centre[:, None]
        self.peaks = np.array([[g.log_peak] for g in gaussians])
        self.step = block_rows(len(gaussians) * height + d)

    def __call__(self, block: Array) -> Array:
        m = len(block)
        centred = np.empty((len(self.centre) + 1, m))
        centred[0] = 1
        np.subtract(block.T, self.centre, out=centred[1:])
        scores = self.peaks
        for panel in self.panels if m > 1 else self.for_one:
            white = (panel @ centred[: panel.shape[1]]).reshape(len(self.peaks), -1, m)
            squares = np.einsum("kdn,kdn->kn", white, white)
            scores = np.subtract(scores, squares, out=squares)
        return scores
