"""Rows that users handle as an array, and that models match by their columns' names."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from minrisk.inputs.matrix import Encoded, Schema
from minrisk.numerics import Array


@dataclass(frozen=True, eq=False, repr=False)
class NamedRows(NDArrayOperatorsMixin, Encoded):
    """A read-only (n, d) array whose columns have names, or if `single` one row of it, as (d,).

    Picking rows or several columns keeps the names. Anything else gives what NumPy would.
    """

    single: bool = field(default=False, kw_only=True)

    @property
    def columns(self) -> list[str]:
        return list(self.schema.features)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rows.shape[1:] if self.single else self.rows.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> bool:
        return value in np.asarray(self)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.values().reshape(self.shape), dtype=dtype)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        # A change to this copy would be lost, so it is refused.
        (array := np.asarray(self)).setflags(write=False)
        return getattr(array, name)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        if any(isinstance(out, NamedRows) for out in keywords.get("out", ())):
            return NotImplemented
        arrays = (np.asarray(x) if isinstance(x, NamedRows) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **keywords)

    def __repr__(self) -> str:
        return f"NamedRows(shape={self.shape}, columns={self.columns})\n{np.asarray(self)}"

    def __getitem__(self, key: Any) -> Any:
        if self.single:
            return np.asarray(self)[self._by_position(key)]
        key = (..., key) if _is_names(key) else key if isinstance(key, tuple) else (key, ...)
        if len(key) != 2 or any(part is None or isinstance(part, bool | np.bool_) for part in key):
            return np.asarray(self)[key]
        parts: list[Any] = [slice(None) if part is ... else part for part in key]
        rows, columns = parts
        columns = np.arange(self.schema.size)[self._by_position(columns)]
        paired = np.ndim(rows) and columns.ndim and np.ndim(key[1]) and not _is_names(key[1])
        if paired or max(np.ndim(rows), columns.ndim) > 1:
            return np.asarray(self)[key]
        single = isinstance(rows, Integral)
        part = Encoded(self.rows[[rows] if single else rows], self.schema)
        part = part if key[1] is ... else part.select(np.atleast_1d(columns).tolist())
        if columns.ndim:
            schema = part.schema if single else _without_unused_categories(part)
            return NamedRows(schema.rows(part), schema, single=single)
        return part.values()[0 if single else slice(None), 0]

    def _by_position(self, key: Any) -> Any:
        if not _is_names(key):
            return key
        return self.schema.positions(key)[0 if isinstance(key, str) else slice(None)]


def _without_unused_categories(X: Encoded) -> Schema:
    """A model of these rows must not count categories that only other rows held."""
    if not (categories := X.schema.categories):
        return X.schema
    columns = X.array().T
    used = {
        j: tuple(compress(texts, np.isin(range(len(texts)), columns[j]))) or texts
        for j, texts in categories.items()
    }
    return replace(X.schema, categories=used)


def _is_names(key: Any) -> bool:
    names = key if isinstance(key, list) and key else [key]
    return all(isinstance(name, str) for name in names)
