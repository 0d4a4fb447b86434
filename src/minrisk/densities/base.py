"""What every class density offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from minrisk.inputs.matrix import Schema
from minrisk.inputs.values import whole
from minrisk.messages import InputError, Message
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, each_block
from minrisk.storage import Storable


class Scorer:
    """Scores a block of rows under all classes at once.

    The result is (classes, rows) of log densities, give or take a term that is the same for
    every class. A subclass is a fast path: it may return NaN or infinity for rows that it
    cannot handle, which then go through this plain version.
    """

    def __init__(self, densities: Sequence["Density"]) -> None:
        self.densities = densities
        self.step = min(density.step for density in densities)
        self.step = min(self.step, block_rows(len(densities)))

    def __call__(self, block: Array) -> Array:
        return self.exact(block)

    def joint(self, block: Array, log_priors: Array) -> Array:
        """The fast path plus (classes, 1) `log_priors`."""
        scores = self(block)
        scores += log_priors
        return scores

    def absolute(self, block: Array) -> Array:
        """For Gaussians alone: the fast path, with no common term left out."""
        return self(block)

    def exact(self, block: Array) -> Array:
        """The log densities themselves, with missing values marginalised."""
        block = block.astype(np.float64, copy=False)
        return np.array([density.score(block) for density in self.densities])


class Density(Storable, ABC):
    """A class-conditional density p(x | class)."""

    size: int
    """The number of features."""

    discrete = False
    """Whether x takes whole values only."""

    silent_outside = False
    """Whether density 0 means that no training row is near, rather than "impossible"."""

    @abstractmethod
    def score(self, block: Array) -> Array:
        """The log density of each row of a float64 (m, d) block; NaN cells are marginalised."""

    def logpdf(self, X: Any) -> Array:
        """The log density of each row of `X`, as (n,). Missing values are marginalised.

        Parameters
        ----------
        X : (n, d) array

        Returns
        -------
        (n,) array
        """
        schema = Schema(self.size)
        rows = schema.rows(X)
        schema.refuse_infinity(rows)
        result = np.empty(rows.shape[0])

        def work(span: slice) -> None:
            result[span] = self.score(np.asarray(rows[span], dtype=np.float64))

        each_block(work, len(result), self.step)
        return result

    def pdf(self, X: Any) -> Array:
        """The density of each row of `X`. It underflows far out, where `logpdf` does not."""
        return np.exp(self.logpdf(X))

    def sample(self, n: int, *, seed: int | np.random.Generator = 0) -> Array:
        """Draw (n, d) rows.

        Parameters
        ----------
        n : int
        seed : int or Generator

        Returns
        -------
        (n, d) array
        """
        uniform = np.random.default_rng(seed).random((whole(n, "n"), self.draws))
        return self.from_uniform(uniform)

    def unusual(self, block: Array, level: float, count: float) -> Array:
        """Mark the rows that lie in the density's far tails.

        Parameters
        ----------
        block : (n, d) array
        level : float
            The probability that a row which does come from this density is marked.
        count : float
            How many rows it was fitted on.

        Returns
        -------
        (n,) array of bool
        """
        return np.isneginf(self.score(block))

    @property
    def step(self) -> int:
        """Rows in a block."""
        return block_rows(self.size)

    @property
    def draws(self) -> int:
        """How many uniform numbers `from_uniform` takes per row."""
        return self.size

    def from_uniform(self, uniform: Array) -> Array:
        """Turn rows of uniform numbers into rows from this density."""
        raise lacks(self, Message("sampling"))

    def mass(self, edges: Array) -> Array:
        """One feature: the probability between each pair of neighbouring `edges`."""
        raise lacks(self, Message("exact rates"))

    def landmarks(self) -> Array:
        """One feature: points close enough together to follow every bend of the density."""
        raise lacks(self, Message("decision intervals"))

    @classmethod
    def scorer(cls, densities: Sequence[Self]) -> Scorer:
        """The fastest safe way to score these densities together."""
        return Scorer(densities)


def lacks(owner: object, what: Message) -> InputError:
    """The error for something that a density cannot give."""
    return InputError(
        "{owner!r} does not allow {what}.", "Use another density for this.", owner=owner, what=what
    )


def scorer_for(densities: Sequence[Density]) -> Scorer:
    """The fast path of the densities' type if they share one."""
    first = type(densities[0])
    alike = all(type(density) is first for density in densities)
    return first.scorer(densities) if alike else Scorer(densities)


def pick(weights: Array, uniform: Array) -> Array:
    """Turn uniform numbers into indices with these weights."""
    totals = weights.cumsum()
    return totals[:-1].searchsorted(uniform * totals[-1], side="right")


def mass_from_tails(below: Array, above: Array) -> Array:
    """Mass between edges from P(X ≤ edge) and P(X > edge), using whichever tail is smaller."""
    return np.where(below[..., :-1] < 0.5, np.diff(below), -np.diff(above))


def standard_grid() -> Array:
    """Multiples of a scale: fine within ±8, then thinning out far into the tails."""
    tail = np.geomspace(8, 1e6, 120)[1:]
    return np.concatenate([-tail[::-1], np.linspace(-8, 8, 321), tail])
