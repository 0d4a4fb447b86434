"""Dask collections: recognised without importing Dask, and never collected."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from minrisk.inputs.passes import Remote, added
from minrisk.messages import InputError, Message, errors_at
from minrisk.numerics import Array
from minrisk.numerics.blocks import serial, spans

T = TypeVar("T")
_Partition = tuple[int, tuple[Any, ...]]
_FAN_IN = 8


def is_lazy(X: Any) -> bool:
    """Whether `X` is a Dask array, frame or series."""
    return type(X) is not np.ndarray and hasattr(type(X), "__dask_graph__")


def _is_array(X: Any) -> bool:
    return hasattr(type(X), "map_blocks")


def _whole_rows(X: Any) -> Any:
    return X.rechunk({1: -1}) if _is_array(X) and X.ndim == 2 else X


def _partitions(X: Any, *columns: Any) -> list[_Partition]:
    """Delayed partitions of `X`, each with its number and the matching rows of other `columns`."""
    X = _whole_rows(X)
    parts = [_delayed(X), *(_aligned(column, X) for column in columns)]
    return list(enumerate(zip(*parts, strict=True)))


def summed(work: Callable[..., T], X: Any, y: Any = None, weights: Any = None) -> T:
    """The sum of `work(X, y, weights, first)` over the partitions, each computed where it lies.

    `first` is the first partition's result, or None for that partition itself. Rows in memory
    are one partition.
    """
    if not is_lazy(X):
        return work(X, y, weights, None)
    parts = iter(_partitions(X, y, weights))
    first = _first(parts, lambda part: work(*part, None))
    return added(first, _total(parts, lambda part: work(*part, first)))


def partitions(X: Any, y: Any, weights: Any) -> Remote[tuple[Any, ...]]:
    """A collection's `(X, y, weights)` by partition, for work that takes many passes."""
    parts = _partitions(X, y, weights)
    return Remote(partial(_total, parts), partial(_first, parts))


def _first(parts: Iterable[_Partition], work: Callable[[Any], T]) -> T:
    for leaf in _leaves(parts, work):
        if (first := leaf.compute()) is not None:
            return first
    raise InputError("X is empty, or all weights are zero.", "Give at least one row.")


def _total(parts: Iterable[_Partition], work: Callable[[Any], T]) -> T | None:
    import dask

    level = list(_leaves(parts, work))
    while len(level) > 1:
        level = [dask.delayed(_sum)(*level[span]) for span in spans(len(level), _FAN_IN)]
    return level[0].compute() if level else None


def _leaves(parts: Iterable[_Partition], work: Callable[[Any], Any]) -> Iterator[Any]:
    import dask

    # As a value of its own, the work and all that it holds travel once.
    held = dask.delayed([work], traverse=False)[0]
    return (dask.delayed(_leaf)(held, number, *part) for number, part in parts)


def _leaf(work: Callable[[Any], T], number: int, X: Any, y: Any, weights: Any) -> T | None:
    if not len(X) or (weights is not None and not np.any(weights)):
        return None
    with serial(), errors_at(Message("Partition {number} (counted from 0)", number=number)):
        return work((X, y, weights))


def _sum(*parts: Any) -> Any:
    return reduce(added, parts)


def _delayed(X: Any) -> list[Any]:
    # Optimising X and y apart would read their common source twice.
    return list(
        np.ravel(X.to_delayed(optimize_graph=False))
        if _is_array(X)
        else X.to_delayed(optimize_graph=False)
    )


def _aligned(column: Any, X: Any) -> list[Any]:
    import dask.array as da

    count = len(X.chunks[0]) if _is_array(X) else X.npartitions
    if column is None:
        return [None] * count
    sizes = X.chunks[0] if _is_array(X) else (np.nan,)
    if not is_lazy(column):
        sizes = sizes if _is_array(X) else tuple(X.map_partitions(len).compute())
        column = da.from_array(np.asarray(column), chunks=-1)
    if _is_array(column) and not np.isnan([*sizes, column.shape[0]]).any():
        if column.shape[0] != sum(sizes):
            raise InputError(
                "X has {n} rows, but y or weights has {count}.",
                "Give one per row.",
                n=sum(sizes),
                count=column.shape[0],
            )
        column = column.rechunk({0: sizes})
    if len(parts := _delayed(column)) != count:
        raise InputError(
            "X has {n} partitions, but y or weights has {count}.",
            "Take them from the same frame, or repartition them alike.",
            n=count,
            count=len(parts),
        )
    return parts


def map_rows(
    predict: Callable[[Any], Array], X: Any, names: Sequence[Any] | str, dtype: Any
) -> Any:
    """`predict` on every partition, lazily. `names` are its columns, or one name for a vector."""

    def on_worker(part: Any) -> Any:
        with serial():
            result = predict(part)
        if isinstance(part, np.ndarray):
            return result
        return _frame(result, part.index, names)

    if not _is_array(X):
        empty = np.empty((0,) if isinstance(names, str) else (0, len(names)), dtype)
        return X.map_partitions(on_worker, meta=_frame(empty, X._meta.index, names))
    X = _whole_rows(X if X.ndim == 2 else X[:, None])
    if isinstance(names, str):
        return X.map_blocks(on_worker, drop_axis=1, meta=np.empty(0, dtype))
    return X.map_blocks(
        on_worker, chunks=(X.chunks[0], (len(names),)), meta=np.empty((0, 0), dtype)
    )


def _frame(values: Array, index: Any, names: Sequence[Any] | str) -> Any:
    import pandas as pd

    if isinstance(names, str):
        return pd.Series(
            values, index, name=names, dtype=object if values.dtype.kind == "U" else None
        )
    return pd.DataFrame(values, index, list(names))
