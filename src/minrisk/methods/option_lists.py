"""A list of values for an option stands for one method with each."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from minrisk.messages import InputError, Message
from minrisk.methods.base import Method
from minrisk.methods.registry import METHODS, options_of
from minrisk.progress import tell


def each_setting(
    methods: Callable[[dict[str, Any]], Sequence[Method]], options: Mapping[str, Any], columns: int
) -> list[Method]:
    """The `methods` of every combination of listed values, for rows of so many numeric `columns`.

    A method that does not take a listed option comes once.
    """
    lists = [option_values(name, value, columns) for name, value in options.items()]
    found = [methods(dict(zip(options, values, strict=True))) for values in product(*lists)]
    return [
        method
        for alike in zip(*found, strict=True)
        for method in {repr(each): each for each in alike}.values()
    ]


def has_lists(options: Mapping[str, Any]) -> bool:
    """Whether any option, or the density, may hold several values."""
    return any(isinstance(value, list | tuple) or "," in str(value) for value in options.values())


def option_values(name: str, value: Any, columns: int) -> list[Any]:
    """The values to try. Where an option takes one number for each column, those are one value."""
    if not (option := options_of(METHODS).get(name)):
        return [value]
    if isinstance(value, str) and "," in value:
        return [_number_or_word(word.strip()) for word in value.split(",")]
    if not isinstance(value, list | tuple):
        return [value]
    if not value:
        raise InputError("`{name}` is an empty list.", "Give at least one value.", name=name)
    flat = not any(isinstance(each, list | tuple) for each in value)
    if option.by_column and flat and len(value) == columns > 1:
        tell(
            Message(
                "`{name}` has a number for each of the {columns} columns, so it is one setting.",
                'To compare them, separate them by ";" on the command line, or else put each in a '
                "list of its own.",
                name=name,
                columns=columns,
            )
        )
        return [value]
    return [v[0] if isinstance(v, list | tuple) and len(v) == 1 else v for v in value]


def _number_or_word(word: str) -> float | str:
    with suppress(ValueError):
        return int(word) if word.isdecimal() else float(word)
    return word
