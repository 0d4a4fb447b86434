"""Shapley values: what each column adds on the way from a reference row to a row."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import permutations
from random import Random

import numpy as np

from minrisk.numerics import Array
from minrisk.progress import track

_EXACT_COLUMNS = 6
_EVALUATIONS = 2**_EXACT_COLUMNS


def _orders(columns: Sequence[int]) -> Iterable[Sequence[int]]:
    """Every order, or a seeded few. One and its reverse are exact for columns that act in pairs."""
    if len(columns) <= _EXACT_COLUMNS:
        return permutations(columns)
    draw = Random(0).random
    pairs = max(1, _EVALUATIONS // (2 * len(columns)))
    drawn = [sorted(columns, key=lambda _: draw()) for _ in range(pairs)]
    return [*drawn, *(order[::-1] for order in drawn)]


class Paths:
    """Ways from a `reference` row to any row, a column at a time.

    They are drawn by the columns' `names`, so that the order of the columns changes nothing.
    """

    def __init__(self, reference: Array, names: Sequence[str]) -> None:
        self.reference = reference
        # How many paths change column j just after those that are the bits of `changed`.
        self.steps: Counter[tuple[int, int]] = Counter()
        for order in _orders(sorted(range(len(names)), key=names.__getitem__)):
            changed = 0
            for j in order:
                self.steps[changed, j] += 1
                changed |= 1 << j

    def split(self, value: Callable[[Array], Array], block: Array) -> Array:
        """(1 + d, m): the `value` of the reference, then the mean step of each column."""
        d = len(self.reference)

        @cache
        def after(changed: int) -> Array:
            octets = np.frombuffer(changed.to_bytes(d // 8 + 1, "little"), np.uint8)
            mask = np.unpackbits(octets, count=d, bitorder="little")
            return value(np.where(mask, block, self.reference))

        parts = np.zeros((d, len(block)))
        for (changed, j), count in track(self.steps.items(), len(self.steps)):
            parts[j] += count * (after(changed | 1 << j) - after(changed))
        return np.vstack([after(0), parts / (self.steps.total() // d)])
