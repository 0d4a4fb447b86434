"""Checks of single options and small arrays."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from minrisk.messages import InputError, Message, setting
from minrisk.numerics import Array, frozen


def number(
    value: object, name: str, low: float = -math.inf, high: float = math.inf, *, ends: bool = True
) -> float:
    """A finite number from `low` to `high`; `ends` says whether those are allowed."""
    if isinstance(value, Real):
        x = float(value)
        if math.isfinite(x) and (low <= x <= high if ends else low < x < high):
            return x
    raise unwanted(value, name, wanted_number(low, high, ends))


def wanted_number(low: float, high: float, ends: bool = True) -> Message:
    """A range of numbers, in words."""
    if high < math.inf and ends:
        return Message("a number between {low:g} and {high:g}", low=low, high=high)
    if high < math.inf:
        return Message("a number strictly between {low:g} and {high:g}", low=low, high=high)
    if low == -math.inf:
        return Message("a finite number")
    above = Message("a number above {low:g}", low=low)
    return Message("a number of at least {low:g}", low=low) if ends else above


def unwanted(value: object, name: str, wanted: Message) -> InputError:
    """The error for a setting that is not what is `wanted`."""
    return InputError(
        "{name} cannot be {value!r}.",
        "It must be {wanted}.",
        name=setting(name),
        value=value.item() if isinstance(value, np.generic) else value,
        wanted=wanted,
    )


def whole(value: object, name: str, low: int = 0, high: float = math.inf) -> int:
    """An integer from `low` to `high`."""
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    bounded = Message("a whole number from {low} to {high:.0f}", low=low, high=high)
    open_ended = Message("a whole number of at least {low}", low=low)
    raise unwanted(value, name, bounded if high < math.inf else open_ended)


def finite_array(values: Any, name: str) -> Array:
    """A read-only float64 copy of `values`, all finite."""
    try:
        array = frozen(values)
    except (TypeError, ValueError):
        raise InputError(
            "{name} cannot be read.",
            "It must be numbers, in rows of equal length.",
            name=setting(name),
        ) from None
    if not np.isfinite(array).all():
        raise InputError("{name} holds NaN or infinity.", "It must be finite.", name=setting(name))
    return array


def row_weights(weights: Any, n: int) -> Array | None:
    """One non-negative weight per row, or None."""
    if weights is None:
        return None
    array = finite_array(weights, "weights")
    if array.shape != (n,):
        raise InputError(
            "`weights` has shape {shape}.",
            "Give one for each of the {n} rows.",
            shape=array.shape,
            n=n,
        )
    if (array < 0).any():
        raise InputError(
            "The weight of row {row} is negative.",
            "Weights count as repeated rows, so they must be 0 or more.",
            row=np.argmax(array < 0) + 1,
        )
    return array


def refuse_beside(what: Message, **options: Any) -> None:
    """Refuse options that would have no effect beside `what`."""
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(
            "`{name}` does not apply to {what}.", "Leave one of them out.", name=name, what=what
        )


def typed_points(values: Array, size: int) -> Array:
    """The setting `values` as (m, size). A flat list is one row, or with one feature many."""
    points = values.reshape(-1, 1) if size == 1 else np.atleast_2d(values)
    if points.shape[1:] != (size,):
        raise InputError(
            "`values` needs {size} numbers in each row.", "Put ; between the rows.", size=size
        )
    return points
