"""Named arrays, from a MAT file or pasted code, arranged as one table."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import polars as pl

from minrisk.inputs.matrix import default_names
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

_LABEL = "class"
_CLASS_NAME = re.compile(r"(w|ω|omega|c|class)_?\d+", re.IGNORECASE)
# These name a part of the data, never a class.
_PART_NAME = re.compile(r"test|label|target|^y$", re.IGNORECASE)


def arrays_table(arrays: Mapping[str, Array], source: str, reading: FileOptions) -> FileTable:
    """Arrange 2-D arrays: as a matrix and its labels, one per coordinate, or one per class."""
    arrays = _chosen(arrays, source, reading.sheet)
    if len(arrays) == 1:
        return _lone(arrays, source, reading)
    if grid := _coordinates_by_class(arrays):
        return _by_class(grid, source)
    if _are_columns(arrays):
        frame = pl.DataFrame({name: a.ravel() for name, a in arrays.items()})
        return FileTable(frame, source, numbered(frame))
    if (table := _with_labels(arrays, source, reading)) is not None:
        return table
    if classes := _classes(arrays, reading):
        return _by_class(classes, source)
    shapes = ", ".join(f"{name} ({a.shape[0]} x {a.shape[1]})" for name, a in arrays.items())
    raise InputError(
        "{source} holds {shapes}, which do not form one table.",
        "Name the samples and their labels, or one array per class, as in `sheet=X,y`.",
        source=source,
        shapes=shapes,
    )


def _chosen(arrays: Mapping[str, Array], source: str, names: str | int | None) -> dict[str, Array]:
    if names is None:
        # Single numbers beside the data are settings, such as priors.
        chosen = {name: a for name, a in arrays.items() if a.size > 1} or dict(arrays)
    else:
        chosen = {}
        for name in map(str.strip, str(names).split(",")):
            if name not in arrays:
                raise InputError(
                    "{source} has no array {name!r}, only {arrays}.",
                    "Name one of those with `sheet`.",
                    hint=suggestion(name, arrays),
                    source=source,
                    name=name,
                    arrays=listed(arrays),
                )
            chosen[name] = arrays[name]
    if not chosen:
        raise InputError(
            "{source} holds no matrix of numbers.", "Save the data as plain arrays.", source=source
        )
    return chosen


def _in_columns(a: Array, reading: FileOptions) -> bool:
    """Whether a matrix has one sample per column."""
    if reading.transpose is not None:
        return reading.transpose
    labelled = any(
        len(np.unique(a[:, j])) <= len(a) // 2 and (a[:, j] % 1 == 0).all() for j in (0, -1)
    )
    return a.shape[1] > 2 * len(a) and not labelled


def _lone(arrays: Mapping[str, Array], source: str, reading: FileOptions) -> FileTable:
    [(name, a)] = arrays.items()
    ends_in_labels = 1 not in a.shape and (a[:, -1] % 1 == 0).all()
    if reading.one_feature and not ends_in_labels:
        a = a.reshape(-1, 1)
    elif _in_columns(a, reading):
        a = a.T
    return _table(a, None, source, Message("Array {name} holds the samples.", name=name))


def _are_columns(arrays: Mapping[str, Array]) -> bool:
    """Whether each array is one column, though wrapped lines may make it look like a matrix."""
    if len({a.size for a in arrays.values()}) > 1 or all(map(_CLASS_NAME.fullmatch, arrays)):
        return False
    axes = {match[1] for name in arrays if (match := re.fullmatch(r"([xyz])_?\d*", name, re.I))}
    return len(axes) == len(arrays) or any(1 in a.shape for a in arrays.values())


def _as_labels(a: Array) -> Array | None:
    """A vector as it is, and a matrix with a single 1 for each sample as 1, 2, ..."""
    if 1 in a.shape:
        return a.ravel()
    tall = a if len(a) >= a.shape[1] else a.T
    one_hot = np.isin(tall, (0, 1)).all() and (tall.sum(axis=1) == 1).all()
    return tall.argmax(axis=1) + 1 if one_hot else None


def _with_labels(
    arrays: Mapping[str, Array], source: str, reading: FileOptions
) -> FileTable | None:
    """The table of a matrix and its labels, if that is what the arrays are."""
    labels = {name: y for name, a in arrays.items() if (y := _as_labels(a)) is not None}
    if len(arrays) != 2 or len(labels) != 1:
        return None
    [(label, y)] = labels.items()
    [(name, a)] = (item for item in arrays.items() if item[0] != label)
    if len(y) not in a.shape:
        return None
    if a.shape[1] == len(y) and (len(a) != len(y) or reading.transpose):
        a = a.T
    note = Message("Array {name} holds the samples and {label} the labels.", name=name, label=label)
    return _table(a, y, source, note)


def _classes(arrays: Mapping[str, Array], reading: FileOptions) -> dict[str, Array]:
    """Each array as the rows of one class, if they can be that."""
    if reading.sheet is None and any(map(_PART_NAME.search, arrays)):
        return {}
    flat = [1 in a.shape for a in arrays.values()]
    if any(flat):
        return {name: a.reshape(-1, 1) for name, a in arrays.items()} if all(flat) else {}
    heights, widths = ({a.shape[axis] for a in arrays.values()} for axis in (0, 1))
    if len(heights) > 1 and len(widths) > 1:
        return {}
    first = next(iter(arrays.values()))
    turned = len(widths) > 1 or (len(heights) == 1 and _in_columns(first, reading))
    return {name: a.T if turned else a for name, a in arrays.items()}


def _coordinates_by_class(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """x1, y1, z1, x2, y2, z2: the letter is the coordinate and the digit the class."""
    parts = [re.fullmatch(r"(\D+?)_?(\d+)", name) for name in arrays]
    named = {(m[2], m[1]): arrays[m[0]].ravel() for m in parts if m}
    classes, letters = (Counter(key[side] for key in named) for side in (0, 1))
    complete = len(arrays) == len(named) == len(classes) * len(letters)
    even = len({(key[0], len(a)) for key, a in named.items()}) == len(classes)
    if not (complete and even and min(len(classes), len(letters)) > 1):
        return {}
    return {c: np.column_stack([named[c, letter] for letter in letters]) for c in classes}


def _by_class(matrices: Mapping[str, Array], source: str) -> FileTable:
    labels = np.repeat(list(matrices), [len(a) for a in matrices.values()])
    note = Message("The arrays give the classes {names}.", names=listed(matrices))
    return _table(np.concatenate(list(matrices.values())), labels, source, note)


def _table(values: Array, labels: Array | None, source: str, note: Message) -> FileTable:
    check_width(values.shape[1], source)
    frame = pl.DataFrame(dict(zip(default_names(values.shape[1]), values.T, strict=True)))
    if labels is not None:
        frame = frame.with_columns(pl.Series(_LABEL, labels))
    label = None if labels is None else _LABEL
    return FileTable(frame, source, numbered(frame), named=False, label=label, notes=(note,))
