"""The decisions of least total risk, when some actions have room for only so many rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from minrisk.inputs.labels import Label, label_array, position
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.logs import first_best

Capacity = Mapping[Label, int | float | str]
_CURVE_POINTS = 30


@dataclass(frozen=True, eq=False)
class Allocation:
    """The cheapest decisions when some actions can take only a limited number of rows.

    Attributes
    ----------
    actions : tuple
    risks : (n, A) array
        Each row's conditional risk of each action.
    limits : mapping of int to int
        The number of places of each limited action, by its index in `actions`.
    """

    actions: tuple[Label, ...]
    risks: Array
    limits: Mapping[int, int]

    @classmethod
    def of(cls, actions: Sequence[Label], risks: Array, capacity: Capacity) -> Self:
        """Check the user's `capacity`: for an action, a number of rows or a share of them."""
        if not isinstance(capacity, Mapping):
            raise InputError("`capacity` must name the action.", "Write it as in {{'scrap': 200}}.")
        n = len(risks)
        limits = {
            position(a, actions, "capacity"): _places(size, n) for a, size in capacity.items()
        }
        if len(limits) == len(actions) and (total := sum(limits.values())) < n:
            raise InputError(
                "`capacity` has {total:,} places for {n:,} rows.",
                "Leave one action without a limit.",
                total=total,
                n=n,
            )
        return cls(tuple(actions), risks, limits)

    @cached_property
    def chosen(self) -> Array:
        """The index of each row's action."""
        return _cheapest(self.risks, self.limits)

    @property
    def decisions(self) -> Array:
        """Each row's action."""
        return label_array(self.actions)[self.chosen]

    @cached_property
    def risk(self) -> float:
        """The expected loss of all rows together."""
        return float(self.risks[np.arange(len(self.risks)), self.chosen].sum())

    @property
    def next_place(self) -> dict[Label, float]:
        """The expected loss that one more place would save, for each limited action."""
        return {
            self.actions[a]: self.risk - self._risk_with(a, n + 1) for a, n in self.limits.items()
        }

    def curve(self, action: Label) -> tuple[Array, Array]:
        """Several numbers of places for `action`, and the total `risk` with each of them."""
        a, n = position(action, self.actions, "capacity"), len(self.risks)
        others = [size for b, size in self.limits.items() if b != a]
        least = max(n - sum(others), 0) if len(others) == len(self.actions) - 1 else 0
        wanted = np.count_nonzero(_cheapest(self.risks, {**self.limits, a: n}) == a)
        limit = self.limits.get(a, wanted)
        sizes = np.union1d(np.linspace(least, max(wanted, limit), _CURVE_POINTS).astype(int), limit)
        return sizes, np.array([self._risk_with(a, size) for size in sizes])

    def _risk_with(self, a: int, size: int) -> float:
        return Allocation(self.actions, self.risks, {**self.limits, a: size}).risk


def _places(size: Any, n: int) -> int:
    if isinstance(size, str) and size.endswith("%") and size[:-1].replace(".", "", 1).isdecimal():
        size = number(float(size[:-1]), "capacity", 0, 100) / 100
    elif not (isinstance(size, float) and 0 < size < 1):
        return whole(
            int(size) if isinstance(size, float) and size.is_integer() else size, "capacity"
        )
    return math.floor(size * n + 1e-9)


def _cheapest(risks: Array, limits: Mapping[int, int]) -> Array:
    """A transportation problem, cut down to the rows that could win a place."""
    n, A = risks.shape
    if not n:
        return np.empty(0, np.intp)
    chosen = first_best(risks.min(axis=1) - risks.T, relative=True).astype(np.intp)
    if all(np.count_nonzero(chosen == a) <= size for a, size in limits.items()):
        return chosen
    limited, sizes = np.array([*limits]), np.array([*limits.values()])
    if len(free := np.setdiff1d(range(A), limited)):
        chosen, fallback = free[risks[:, free].argmin(axis=1)], risks[:, free].min(axis=1)
    else:  # Leaving a row out must cost more than any reshuffle.
        fallback = risks.max(axis=1) + A * np.ptp(risks, axis=1).max() + 1
    gain = fallback[:, None] - risks[:, limited]
    # An action never needs a row outside its best, as many as there are places in all.
    best = np.column_stack([_greatest(column, sizes.sum()) for column in gain.T])
    rank, places = np.nonzero(np.take_along_axis(gain, best, axis=0) > 0)
    rows = best[rank, places]
    won = (
        _solved(rows, places, gain[rows, places], sizes)
        if len(limited) > 1 and len(rows)
        else slice(None)
    )
    chosen[rows[won]] = limited[places[won]]
    return chosen


def _greatest(values: Array, count: int) -> Array:
    """The places of the `count` greatest values, in order. Earlier rows win ties."""
    cut = np.clip(len(values) - count, 0, len(values) - 1)
    near = np.flatnonzero(values >= np.partition(values, cut)[cut])
    return near[np.argsort(-values[near], kind="stable")[:count]]


def _solved(rows: Array, places: Array, gain: Array, sizes: Array) -> Array:
    """Which pairs of a row and an action to take. The solver ends on a vertex, which is whole."""
    from scipy.optimize import linprog
    from scipy.sparse import coo_array

    distinct, rows = np.unique(rows, return_inverse=True)
    room, pairs = np.r_[sizes, np.ones(len(distinct))], np.arange(len(rows))
    uses = coo_array(
        (np.ones(2 * len(pairs)), (np.r_[places, len(sizes) + rows], np.r_[pairs, pairs])),
        (len(room), len(pairs)),
    )
    # The solver's tolerances are absolute.
    return linprog(-1e6 * gain / gain.max(), uses, room, bounds=(0, 1), method="highs-ipm").x > 0.5
