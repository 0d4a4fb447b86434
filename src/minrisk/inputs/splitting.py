"""The groups and the order of rows, which govern how they are split."""

from typing import Any

import numpy as np

from minrisk.inputs.labels import is_missing, plain
from minrisk.messages import InputError
from minrisk.numerics import Array


def group_codes(groups: Any, n: int) -> Array | None:
    """A code for each of `n` rows, equal where their groups are."""
    if groups is None:
        return None
    values = _column(groups, n, "groups")
    return np.unique(values.astype(str) if values.dtype == object else values, return_inverse=True)[
        1
    ]


def order_ranks(order: Any, n: int) -> Array | None:
    """The rank of each of `n` rows' times, which are numbers, dates or ISO 8601 text."""
    if order is None:
        return None
    values = _column(order, n, "order")
    if any(isinstance(value, str) for value in values):
        try:
            values = values.astype("datetime64[us]")
        except ValueError:  # Sorted as text, 10 March would come before 9 March.
            raise InputError(
                "`order` holds text that is not a date.",
                "Give numbers, or dates such as 2024-03-09.",
            ) from None
    return np.unique(values, return_inverse=True)[1]


def _column(given: Any, n: int, name: str) -> Array:
    if (values := np.asarray(given)).shape != (n,):
        raise InputError(
            "`{name}` has shape {shape}, for {n} rows.",
            "Give one value per row.",
            name=name,
            shape=values.shape,
            n=n,
        )
    gaps = [is_missing(plain(v)) for v in values] if values.dtype == object else values != values
    for row in np.flatnonzero(gaps)[:1]:
        raise InputError(
            "`{name}` has no value in row {row}.",
            "Fill it in, or leave the row out.",
            name=name,
            row=row + 1,
        )
    return values
