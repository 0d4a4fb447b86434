"""Any object with `logpdf`, such as a frozen SciPy distribution, as a class density."""

from itertools import pairwise
from typing import Any

import numpy as np

from minrisk.densities.base import Density, mass_from_tails, standard_grid
from minrisk.densities.gaussian import Gaussian
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.storage import cannot_save


def as_density(distribution: Any, label: object, size: int | None = None) -> Density:
    """Adapt `distribution`. SciPy's normals become `Gaussian`, and gain its formulas."""
    if isinstance(distribution, Density):
        return distribution
    if hasattr(distribution, "freeze") or not (
        hasattr(distribution, "logpdf") or hasattr(distribution, "logpmf")
    ):
        raise InputError(
            "The density of {label!r} is a {kind}.",
            "Pass Gaussian(mean, var=...), a SciPy distribution with its parameters, or any "
            "object with a logpdf method.",
            label=label,
            kind=type(distribution).__name__,
        )
    if type(distribution).__module__.startswith("scipy."):
        # SciPy accepts impossible parameters, and then answers NaN to everything.
        if hasattr(distribution, "support") and np.isnan(distribution.support()).any():
            raise InputError(
                "The density of {label!r} has parameters that SciPy does not allow.",
                "Check that its scale and shape are in range.",
                label=label,
            )
        if type(distribution).__name__ == "multivariate_normal_frozen":
            return Gaussian(distribution.mean, cov=distribution.cov)
        if getattr(getattr(distribution, "dist", None), "name", None) == "norm":
            return Gaussian(distribution.mean(), sd=distribution.std())
        if type(distribution).__name__ in ("Normal", "StandardNormal"):
            return Gaussian(distribution.mean(), sd=distribution.standard_deviation())
    return Foreign(distribution, size)


class Foreign(Density, kind="scipy"):
    """A density that the package knows only through its methods."""

    def __init__(self, distribution: Any, size: int | None = None) -> None:
        self.distribution = distribution
        # SciPy's newer objects all have both logpdf and logpmf, and no public base class.
        bases = [base.__name__ for base in type(distribution).__mro__]
        self.discrete = not hasattr(distribution, "logpdf") or "DiscreteDistribution" in bases
        kind = type(distribution).__name__
        self._by_column = kind in ("gaussian_kde", "dirichlet_frozen")
        if kind in ("multinomial_frozen", "dirichlet_frozen"):
            size = len(distribution.mean())
        self.size = (
            distribution.d if kind == "gaussian_kde" else getattr(distribution, "dim", size or 1)
        )

    def state(self) -> dict[str, Any]:
        distribution, family = self.distribution, getattr(self.distribution, "dist", None)
        if family is None or type(family) is not type(_scipy_family(family.name)):
            raise cannot_save(self)
        keywords = {name: float(value) for name, value in distribution.kwds.items()}
        return {
            "name": family.name,
            "args": list(map(float, distribution.args)),
            "keywords": keywords,
        }

    @classmethod
    def restore(cls, name: str, args: Any, keywords: dict[str, float]) -> Any:
        return as_density(_scipy_family(name)(*args, **keywords), name)

    def score(self, block: Array) -> Array:
        missing = np.isnan(block)
        seen = ~missing.all(axis=1)
        if missing[seen].any():
            raise InputError(
                "{density!r} cannot leave out a missing value.",
                "Drop the incomplete rows, or use one of minrisk's own densities.",
                density=self,
            )
        result = np.zeros(len(block))
        if seen.any():
            rows = block[seen, 0] if self.size == 1 else block[seen]
            log_density = self.distribution.logpmf if self.discrete else self.distribution.logpdf
            values = np.ravel(log_density(rows.T if self._by_column else rows))
            if len(values) != len(rows):
                raise InputError(
                    "The logpdf of {density!r} must return one number per row.",
                    "Make it take all rows at once, and return an array.",
                    density=self,
                )
            result[seen] = values
        return result

    def unusual(self, block: Array, level: float, count: float) -> Array:
        if self.size > 1 or not self._quantile():
            return super().unusual(block, level, count)
        low, high = self._quantile()([level / 2, 1 - level / 2])
        return (block[:, 0] < low) | (block[:, 0] > high)

    def _method(self, older: str, newer: str) -> Any:
        """A method under either of SciPy's names for it, or None."""
        return getattr(self.distribution, older, None) or getattr(self.distribution, newer, None)

    def _quantile(self) -> Any:
        return self._method("ppf", "icdf")

    def sample(self, n: int, *, seed: int | np.random.Generator = 0) -> Array:
        if self._quantile() or not hasattr(self.distribution, "rvs"):
            return super().sample(n, seed=seed)
        rows = self.distribution.rvs(size=n, random_state=np.random.default_rng(seed))
        return np.reshape(rows, (n, self.size))

    def from_uniform(self, uniform: Array) -> Array:
        quantile = self._quantile()
        return quantile(uniform) if quantile else super().from_uniform(uniform)

    def mass(self, edges: Array) -> Array:
        if hasattr(self.distribution, "cdf"):
            # Between whole numbers, the cdf of SciPy's newer objects slopes instead of stepping.
            edges = np.floor(edges) if self.discrete else edges
            below, tail = self.distribution.cdf(edges), self._method("sf", "ccdf")
            return mass_from_tails(below, tail(edges) if tail else 1 - below)
        from scipy.integrate import quad

        cuts = np.union1d(edges, self.landmarks()[::10])
        parts = [quad(lambda x: self.pdf(x)[0], a, b)[0] for a, b in pairwise(cuts)]
        return np.add.reduceat([*parts, 0.0], cuts.searchsorted(edges))[:-1]

    def landmarks(self) -> Array:
        if quantile := self._quantile():
            tail = np.geomspace(1e-15, 1e-3, 60)
            points = quantile(np.concatenate([tail, np.linspace(0, 1, 1001), 1 - tail]))
            points = points[np.isfinite(points)]
        else:
            points = self._bulk()
        low, middle, high = np.quantile(points, [0.2, 0.5, 0.8])
        return np.concatenate([points, middle + (high - low) / 2 * standard_grid()])

    def _bulk(self) -> Array:
        """Zoom in on where the density is within e⁻⁴⁰ of its peak."""
        sizes = np.geomspace(1e-12, 1e12, 2000)
        points = np.concatenate([-sizes[::-1], sizes])
        for _ in range(3):
            logs = self.logpdf(points)
            inside = np.flatnonzero(logs >= np.nanmax(logs) - 40)
            low, high = points[np.clip([inside[0] - 1, inside[-1] + 1], 0, len(points) - 1)]
            points = np.linspace(low, high, 2000)
        return points

    def __repr__(self) -> str:
        name = getattr(
            getattr(self.distribution, "dist", None), "name", type(self.distribution).__name__
        )
        return f"<{name} density>"


def _scipy_family(name: str) -> Any:
    from scipy import stats

    # Only distributions are looked up, so a file cannot name any other function.
    family = getattr(stats, name, None)
    return family if isinstance(family, stats.rv_continuous | stats.rv_discrete) else None
