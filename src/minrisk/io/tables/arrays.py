"""Named arrays, from a file or pasted code, arranged as one table."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from minrisk.inputs.matrix import default_names
from minrisk.io.tables.table import FileOptions, FileTable, check_width, numbered
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

_LABEL = "class"
_CLASS_NAME = re.compile(r"(w|ω|omega|c|class)_?\d+", re.IGNORECASE)
# These name a part of the data, never a class.
_PART_NAME = re.compile(r"train|test|label|target|^y$", re.IGNORECASE)


def unreadable(name: str, source: str) -> InputError:
    """Stands for an array that cannot be read, and is raised unless others are chosen."""
    return InputError(
        "{source}: the array {name} is not a plain vector or matrix, so it cannot be read.",
        "Write out its values, or name the arrays to use with `sheet`.",
        source=source,
        name=name,
    )


def arrays_table(
    arrays: Mapping[str, Array | InputError], source: str, reading: FileOptions
) -> FileTable:
    """The table of the 2-D arrays that `sheet` names, or else of all that can be data."""
    if reading.sheet is not None:
        groups = re.split("[;；]", str(reading.sheet).strip(";； "))
        chosen = [_chosen(arrays, source, group) for group in groups]
        if len(chosen) > 1:
            return _by_group(chosen, source, reading)
        return _arranged(chosen[0], source, reading)
    data = _data(arrays, source)
    _check_one_reading(data, source)
    table = _arranged(data, source, reading)
    if unused := [name for name in arrays if name not in data]:
        note = Message("Did not use {names}.", names=listed(unused))
        return replace(table, notes=(*table.notes, note))
    return table


def _arranged(arrays: Mapping[str, Array], source: str, reading: FileOptions) -> FileTable:
    """Arrange arrays: as a matrix and its labels, one per coordinate, or one per class."""
    if len({name.rpartition(".")[0] for name in arrays}) == 1:
        arrays = {name.rpartition(".")[2]: a for name, a in arrays.items()}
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
    raise _no_table(arrays, source)


def _no_table(arrays: Mapping[str, Array], source: str) -> InputError:
    shapes = ", ".join(f"{name} ({a.shape[0]} x {a.shape[1]})" for name, a in arrays.items())
    return InputError(
        "{source} holds {shapes}, which do not form one table.",
        "Name one matrix or struct, the samples and their labels, or one array per class, as in "
        "`sheet=X,y`.",
        source=source,
        shapes=shapes,
    )


def _data(arrays: Mapping[str, Array | InputError], source: str) -> dict[str, Array]:
    """The arrays that hold data. Single values beside them are settings, such as priors."""
    readable = {}
    for name, a in arrays.items():
        if isinstance(a, InputError):
            raise a
        if a.size:
            readable[name] = a
    if not readable:
        raise InputError(
            "{source} holds no matrix of numbers.", "Save the data as plain arrays.", source=source
        )
    return {name: a for name, a in readable.items() if a.size > 1} or readable


def _chosen(arrays: Mapping[str, Array | InputError], source: str, names: str) -> dict[str, Array]:
    """The arrays in a list of names. Each is an array, a struct, or a field that only one has."""
    chosen: dict[str, Array] = {}
    for name in map(str.strip, re.split("[,，]", names)):
        found = {key: a for key, a in arrays.items() if f"{key}.".startswith(f"{name}.")}
        fields = {key: a for key, a in arrays.items() if key.endswith(f".{name}")}
        if not found and len(fields) != 1:
            raise InputError(
                "{source} has no array {name!r}, only {arrays}.",
                "Name one of those with `sheet`.",
                hint=suggestion(name, arrays),
                source=source,
                name=name,
                arrays=listed(arrays),
            )
        chosen |= _data(found or fields, source)
    return chosen


def _check_one_reading(arrays: Mapping[str, Array], source: str) -> None:
    """Ask about x1, x2, ..., x6, which could be the coordinates of several classes."""
    names, half = list(arrays), len(arrays) // 2
    alike = len({(name.rstrip("0123456789"), a.size) for name, a in arrays.items()}) == 1
    known = _CLASS_NAME.fullmatch(names[0]) or any(_is_labels(a.ravel()) for a in arrays.values())
    if alike and half > 1 and not known:
        raise InputError(
            "The arrays {names} in {source} do not say which are features and which are classes.",
            'Give `sheet` as in "{example}": commas part features, and semicolons classes.',
            source=source,
            names=listed(names),
            example=f"{','.join(names[:half])};{','.join(names[half : 2 * half])}",
        )


def _by_group(groups: list[dict[str, Array]], source: str, reading: FileOptions) -> FileTable:
    """Each group is a class: one array of its samples, or one for each feature."""
    every = {name: a for group in groups for name, a in group.items()}
    if len(set(map(len, groups))) > 1 or any(len({a.size for a in g.values()}) > 1 for g in groups):
        raise _no_table(every, source)
    if len(groups[0]) > 1:
        stacked = (np.column_stack([a.ravel() for a in group.values()]) for group in groups)
        return _by_class({str(k + 1): a for k, a in enumerate(stacked)}, source)
    if classes := _classes(every, reading):
        return _by_class(classes, source)
    raise _no_table(every, source)


def _is_whole(values: Array) -> bool:
    return values.dtype.kind == "U" or bool((values == values.round()).all())


def _is_labels(values: Array) -> bool:
    return len(np.unique(values)) <= len(values) // 2 and _is_whole(values)


def _in_columns(a: Array, reading: FileOptions) -> bool:
    """Whether a matrix has one sample per column."""
    if reading.transpose is not None:
        return reading.transpose
    return a.shape[1] > 2 * len(a) and not (_is_labels(a[:, 0]) or _is_labels(a[:, -1]))


def _lone(arrays: Mapping[str, Array], source: str, reading: FileOptions) -> FileTable:
    [(name, a)] = arrays.items()
    ends_in_labels = 1 not in a.shape and _is_whole(a[:, -1])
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


def _is_part(name: str, a: Array) -> bool:
    """Whether an array is a part of the data, such as a test set with labels of its own."""
    if _CLASS_NAME.fullmatch(name):
        return False
    edges = () if 1 in a.shape else (a[:, 0], a[:, -1], a[0], a[-1])
    labelled = any(_is_labels(e) and 1 < len(np.unique(e)) <= len(e) ** 0.5 for e in edges)
    return labelled or bool(_PART_NAME.search(name))


def _classes(arrays: Mapping[str, Array], reading: FileOptions) -> dict[str, Array]:
    """Each array as the rows of one class, if they can be that."""
    if reading.sheet is None and any(_is_part(name, a) for name, a in arrays.items()):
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
