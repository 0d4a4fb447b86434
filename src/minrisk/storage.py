"""Models as JSON that holds numbers and names, and no code.

Each part of a model is written as its kind and its state. A part that several others hold, such
as a pooled covariance, is written once.
"""

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np

from minrisk.messages import InputError, Notice, NoticeKind

FORMAT = "minrisk-model"
VERSION = 2


class Storable:
    """A part of a model. A subclass that names its `kind` can be saved.

    A dataclass needs nothing more; any other class defines `state`.
    """

    _kind: ClassVar[str] = ""
    _by_kind: ClassVar[dict[str, type["Storable"]]] = {}

    def __init_subclass__(cls, kind: str = "") -> None:
        cls._kind = kind
        if kind:
            cls._by_kind[kind] = cls

    def state(self) -> dict[str, Any]:
        """The keywords of `restore`: numbers, text, arrays, notices and other parts."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @classmethod
    def restore(cls, *args: Any, **state: Any) -> Self:
        """The part of this state. One that makes no sense raises `ValueError`."""
        return cls(*args, **state)


def cannot_save(value: object) -> InputError:
    """The error for something that is not numbers and names."""
    return InputError(
        "{value!r} cannot be saved, because a model file holds numbers and text, and no code.",
        "Use text or numbers as labels, and one of minrisk's densities or a one-feature "
        "scipy.stats distribution.",
        value=value,
    )


def dumps(model: Storable) -> bytes:
    """The content of a model's file."""
    import msgspec

    numbered: dict[int, tuple[int, Storable]] = {}

    def written(value: Any) -> Any:
        if isinstance(value, Storable) and value._kind:
            if id(value) in numbered:
                return {"@same": numbered[id(value)][0]}
            state = written(value.state())
            numbered[id(value)] = len(numbered), value
            return {"@kind": value._kind, **state}
        if isinstance(value, Notice):
            return {"@notice": value.code, **value.values}
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            return {"@integers": value.tolist()}
        if isinstance(value, np.ndarray) or (isinstance(value, float) and not math.isfinite(value)):
            return {"@numbers": _finite(np.asarray(value, dtype=np.float64))}
        if isinstance(value, Mapping):
            return {str(key): written(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(written, value))
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, str | int | float | None):
            raise cannot_save(value)
        return value

    return msgspec.json.encode({"format": FORMAT, "version": VERSION, **written(model)}) + b"\n"


def _finite(values: Any) -> Any:
    """Nested lists, with words for the numbers that JSON lacks."""
    cells, odd = values.astype(object), ~np.isfinite(values)
    cells[odd] = values[odd].astype(str).tolist()
    return cells.tolist()


def restored(content: Any) -> Any:
    """The model of a file's decoded content, less its format and version."""
    parts: list[Storable] = []

    def read(value: Any) -> Any:
        match value:
            case {"@same": number}:
                return parts[number]
            case {"@kind": kind, **rest}:
                state = {k: tuple(v) if isinstance(v, list) else v for k, v in read(rest).items()}
                parts.append(Storable._by_kind[kind].restore(**state))
                return parts[-1]
            case {"@notice": code, **values}:
                return NoticeKind.by_code[code](**{str(k): v for k, v in values.items()})
            case {"@integers": cells}:
                return np.array(cells, dtype=np.intp)
            case {"@numbers": cells}:
                return (
                    np.array(cells, dtype=np.float64) if isinstance(cells, list) else float(cells)
                )
            case dict():
                return {key: read(item) for key, item in value.items()}
            case list():
                return list(map(read, value))
        return value

    return read(content)
