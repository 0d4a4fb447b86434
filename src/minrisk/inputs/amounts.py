"""Costs that differ by row: a column's name, or an array."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.inputs.cluster import is_lazy
from minrisk.inputs.matrix import Encoded, frame_columns, is_frame
from minrisk.messages import InputError
from minrisk.numerics import Array


@dataclass(frozen=True, eq=False)
class RowValues:
    """A cost for each of certain rows. A model keeps no `values`, as its new rows are others."""

    values: Array | None

    def __repr__(self) -> str:
        return "<one per row>"


Amount = str | RowValues


def amounts_of(wanted: Iterable[Amount], X: Any, n: int) -> dict[Amount, Array]:
    """The (n,) values of each cost for the rows `X`."""
    known: Mapping[Any, Any] = {}
    if isinstance(X, Encoded):
        known = X.amounts
        if any(isinstance(each, str) and each not in known for each in wanted):
            known = {**X.decoded(), **known}
    elif is_frame(X):
        known = frame_columns(X)[0]
    return {each: _checked(_values(each, known), each, n) for each in wanted}


def _values(amount: Amount, known: Mapping[Any, Any]) -> Any:
    if amount in known:
        return known[amount]
    if isinstance(amount, str):
        raise InputError(
            "A cost is the column {name!r}, which the rows lack.",
            "Give a data frame with that column, or the costs as an array.",
            name=amount,
        )
    if amount.values is None:
        raise InputError(
            "The model was fitted with an array of costs, which says nothing of these rows.",
            "Pass a loss for them, or name a column as the cost.",
        )
    return amount.values


def _checked(values: Any, amount: Amount, n: int) -> Array:
    from minrisk.inputs.cells import numbers

    costs = np.asarray(numbers(values, str(amount)), dtype=np.float64)
    if costs.shape != (n,):
        raise InputError(
            "There are {count:,} costs for {n:,} rows.",
            "Give one value per row.",
            count=len(costs),
            n=n,
        )
    for row in np.flatnonzero(~np.isfinite(costs))[:1]:
        raise InputError(
            "The cost in row {row} is missing or infinite.",
            "Fill it in, or leave the row out.",
            row=row + 1,
        )
    return costs


def without_columns(X: Any, amounts: Iterable[Amount]) -> Any:
    """`X` without the columns that hold these costs."""
    if not (names := {each for each in amounts if isinstance(each, str)}):
        return X
    if isinstance(X, Encoded):
        return X.select([j for j, name in enumerate(X.schema.features) if name not in names])
    if isinstance(X, dict):
        return {name: column for name, column in X.items() if name not in names}
    if not is_frame(X):
        return X
    if is_lazy(X):
        return X.drop(columns=list(names), errors="ignore")
    import narwhals as nw

    return nw.from_native(X).drop(names, strict=False).to_native()


def refuse_arrays(amounts: Iterable[Amount]) -> None:
    """Refuse arrays of costs where rows are cut up by others, who would leave the arrays behind."""
    if any(isinstance(each, RowValues) for each in amounts):
        raise InputError(
            "An array of costs cannot follow rows into partitions or searches.",
            "Put the costs in a column, and give its name.",
        )
