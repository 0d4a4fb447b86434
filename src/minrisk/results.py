"""Typed results as JSON. A result is a dataclass whose fields are its keys."""

from collections.abc import Mapping
from dataclasses import field, fields, is_dataclass
from typing import Any, get_args

import numpy as np

from minrisk.inputs.labels import Label, label_text
from minrisk.messages import Message

INLINE = {"inline": True}
"""The metadata of a field whose own keys stand in its place."""


def hidden(default: Any = None) -> Any:
    """A field that holds working objects, and is left out of the JSON."""
    return field(default=default, repr=False, compare=False)


def _holds_labels(hint: Any) -> bool:
    return hint == Label or any(map(_holds_labels, get_args(hint)))


def as_json(value: Any, labels: bool = False) -> Any:
    """Plain lists and mappings. Labels become text, and an optional field that is None goes."""
    if is_dataclass(value):
        keys: dict[str, Any] = {}
        for each in fields(value):
            if each.repr and (
                (item := getattr(value, each.name)) is not None or each.default is not None
            ):
                item = as_json(item, _holds_labels(each.type))
                keys |= item if each.metadata == INLINE else {each.name.removesuffix("_"): item}
        return keys
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        hints = value.__class__.__annotations__
        return {name: as_json(getattr(value, name), _holds_labels(hints[name])) for name in hints}
    if isinstance(value, np.ndarray | np.generic):
        return as_json(value.tolist(), labels) if labels else value.tolist()
    if isinstance(value, Mapping):
        return {label_text(key): as_json(item, labels) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item, labels) for item in value]
    if isinstance(value, Message):
        return value.text()
    return label_text(value) if labels and value is not None else value
