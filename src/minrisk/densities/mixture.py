"""A mixture of Gaussians."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np

from minrisk.densities.base import Density, Scorer, pick
from minrisk.densities.gaussian import Gaussian
from minrisk.inputs.values import finite_array
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.logs import log_sum_exp


class Mixture(Density, kind="mixture"):
    """A weighted sum of Gaussian `components`; the `weights` sum to 1, and are equal by default.

    Parameters
    ----------
    components : sequence of Gaussian
    weights : (m,) array, optional

    Examples
    --------
    >>> Mixture([Gaussian(-3, var=1), Gaussian(3, var=1)], [0.25, 0.75]).mean
    array([1.5])
    """

    def __init__(self, components: Sequence[Gaussian], weights: Any = None) -> None:
        self.components = parts = tuple(components)
        if not all(isinstance(g, Gaussian) for g in parts) or len({g.size for g in parts}) != 1:
            raise InputError(
                "components must be one or more Gaussians of the same size.",
                "Give a list such as [Gaussian(0, var=1), Gaussian(3, var=1)].",
            )
        even = np.full(len(parts), 1 / len(parts))
        self.weights = w = finite_array(even if weights is None else weights, "weights")
        if w.shape != even.shape or (w <= 0).any() or abs(w.sum() - 1) > 1e-6:
            raise InputError(
                "The weights are not shares of the components.",
                "Give one weight above 0 for each component, summing to 1.",
            )
        self.size = parts[0].size

    def state(self) -> dict[str, Any]:
        return {"components": self.components, "weights": self.weights}

    @property
    def mean(self) -> Array:
        """The overall mean, as (d,)."""
        return self.weights @ [g.mean for g in self.components]

    def score(self, block: Array) -> Array:
        return log_sum_exp(Scorer(self.components)(block) + np.log(self.weights)[:, None])

    def unusual(self, block: Array, level: float, count: float) -> Array:
        parts = zip(self.components, self.weights, strict=True)
        return np.all([g.unusual(block, level, count * w) for g, w in parts], axis=0)

    @property
    def draws(self) -> int:
        return self.size + 1

    def from_uniform(self, uniform: Array) -> Array:
        chosen, rows = pick(self.weights, uniform[:, 0]), np.empty_like(uniform[:, 1:])
        for c, component in enumerate(self.components):
            rows[chosen == c] = component.from_uniform(uniform[chosen == c, 1:])
        return rows

    def mass(self, edges: Array) -> Array:
        return self.weights @ [g.mass(edges) for g in self.components]

    def landmarks(self) -> Array:
        return np.concatenate([g.landmarks() for g in self.components])

    @classmethod
    def scorer(cls, densities: Sequence[Self]) -> Scorer:
        return _AllComponents(densities)

    def __repr__(self) -> str:
        return f"<Mixture of {len(self.components)} Gaussian(s) in {self.size} feature(s)>"


class _AllComponents(Scorer):
    """The components of all classes go through one Gaussian scorer."""

    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        super().__init__(mixtures)
        self.inner = Gaussian.scorer([g for mixture in mixtures for g in mixture.components])
        self.log_weights = np.log(np.concatenate([m.weights for m in mixtures]))[:, None]
        self.borders = list(pairwise(np.cumsum([0, *(len(m.weights) for m in mixtures)])))
        self.step = self.inner.step

    def __call__(self, block: Array) -> Array:
        scores = self.inner(block) + self.log_weights
        return np.array([log_sum_exp(scores[a:b]) for a, b in self.borders])
