"""A column as its distinct values, so that each is examined once and not once for every row."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from minrisk.numerics import Array


@dataclass(frozen=True)
class Distinct:
    """The different `values` of a column, gaps among them, and each row's index into those."""

    values: list[Any]
    places: Array

    @classmethod
    def of(cls, column: Any) -> "Distinct":
        """From an array or a series. pandas and polars do it without an object for each row."""
        if isinstance(column, Distinct):
            return column
        if hasattr(column, "factorize"):
            places, values = column.factorize(use_na_sentinel=False)
            return cls(values.tolist(), places)
        if hasattr(column, "replace_strict"):
            values = (column := column.cast(str)).unique(maintain_order=True)
            places = column.replace_strict(values, range(len(values)), return_dtype=int)
            return cls(values.to_list(), places.to_numpy().astype(np.intp, copy=False))
        if hasattr(column, "to_pylist"):  # As an array, Arrow's categories would lose their gaps.
            column = np.array(column.to_pylist(), dtype=object)
        if (column := np.asarray(column)).dtype.kind in "fiub":
            values, places = np.unique(column, return_inverse=True)
            return cls(values.tolist(), places)
        index: dict[Any, int] = defaultdict(count().__next__)
        places = np.fromiter(map(index.__getitem__, column.tolist()), np.intp, len(column))
        return cls(list(index), places)

    def __len__(self) -> int:
        return len(self.places)

    def spread(self, numbers: Any) -> Array:
        """One number for each value, as one for each row."""
        return np.array(numbers, dtype=np.float64).take(self.places)
