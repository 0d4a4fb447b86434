"""Class labels: from a column to small integer codes, and from a name to its class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, TypeAlias

import numpy as np

from minrisk.inputs.distinct import Distinct
from minrisk.inputs.values import unwanted, wanted_number
from minrisk.messages import InputError, Message, listed, setting, suggestion
from minrisk.numerics import Array, frozen
from minrisk.numerics.blocks import BLOCK_NUMBERS, each_block

Label: TypeAlias = Annotated[Any, "label"]

MAX_CLASSES = 10_000


@dataclass(frozen=True)
class Labels:
    """Sorted distinct labels, and each row's index into them."""

    classes: tuple[Label, ...]
    codes: Array

    def __len__(self) -> int:
        return len(self.codes)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(label_array(self.classes)[self.codes], dtype=dtype)

    def __getitem__(self, rows: Any) -> "Labels":
        return Labels(self.classes, self.codes[rows])

    @property
    def counts(self) -> Array:
        """Rows in each class."""
        return np.bincount(self.codes, minlength=len(self.classes))

    def codes_in(self, classes: Sequence[Label], what: str = Message("y")) -> Array:
        """Each row's index into other `classes`, which must hold every label in use."""
        present = zip(self.classes, self.counts, strict=True)
        places = [position(label, classes, what) if count else 0 for label, count in present]
        return np.array(places, dtype=code_type(len(classes)))[self.codes]


def code_type(classes: int) -> type[np.unsignedinteger[Any]]:
    """The narrowest type for codes; NumPy radix-sorts both."""
    return np.uint8 if classes <= 256 else np.uint16


def plain(label: Label) -> Label:
    """A NumPy scalar as the Python value that prints and saves cleanly."""
    return label.item() if isinstance(label, np.generic) else label


def label_array(labels: Sequence[Label]) -> Array:
    """Labels as an array; mixed types stay as they are instead of turning into text."""
    if len({type(label) for label in labels}) == 1 and np.isscalar(labels[0]):
        return np.array(labels)
    return np.fromiter(labels, dtype=object, count=len(labels))


def sorted_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Numbers in order, then everything else by its text."""
    return tuple(sorted(labels, key=lambda v: (0, v) if isinstance(v, Real) else (1, str(v))))


def encode(y: Any, n: int | None = None) -> Labels:
    """Encode one label per row; `n` is the number of rows that X has."""
    labels = y if isinstance(y, Labels) else _encode_series(y) or _encode(_vector(y))
    if n is not None and len(labels) != n:
        raise InputError(
            "X has {n} rows but y has {count} labels.", "Give one per row.", n=n, count=len(labels)
        )
    return labels


def _encode_series(y: Any) -> Labels | None:
    """A series of text, through its distinct values."""
    if str(getattr(y, "dtype", "")).lower().startswith(("str", "cat", "enum")) and len(y):
        cells = Distinct.of(y)
        # Gaps, numbers and too many labels take the plain path, whose checks need every row.
        if len(cells.values) <= MAX_CLASSES and all(isinstance(v, str) for v in cells.values):
            distinct = _encode(np.array(cells.values, dtype=object))
            return Labels(distinct.classes, distinct.codes[cells.places])
    return None


def _vector(y: Any) -> Array:
    # A list that mixes text with numbers or NaN would silently become all text.
    mixed = isinstance(y, list | tuple) and len(set(map(type, y))) > 1
    try:
        values = np.asarray(y, dtype=object if mixed else None)
    except ValueError:
        raise InputError("y holds lists of unequal length.", "Give one label per row.") from None
    if values.ndim == 2 and 1 in values.shape:
        values = values.ravel()
    if values.ndim != 1:
        raise InputError("y has shape {shape}.", "Give one label per row.", shape=values.shape)
    if not len(values):
        raise InputError("y is empty.", "Give at least one labelled row.")
    return values


def _encode(values: Array) -> Labels:
    if values.dtype.kind in "iu":
        low, high = int(values.min()), int(values.max())
        if high - low < 256:
            return _encode_range(values, low, high)
    if values.dtype.kind in "biufUS":
        return _encode_sorted(values)
    cells = Distinct.of(values)
    classes = _checked(sorted_labels(map(plain, cells.values)), values)
    index = {label: k for k, label in enumerate(classes)}
    codes = np.array([index[label] for label in cells.values], code_type(len(classes)))
    return Labels(classes, codes[cells.places])


def _encode_range(values: Array, low: int, high: int) -> Labels:
    codes = values.astype(np.uint8)
    codes -= np.uint8(low % 256)
    seen = np.bincount(codes[:: 1 + len(codes) // 4096], minlength=high - low + 1) > 0
    if not seen.all():
        seen[codes] = True
        codes = (seen.cumsum() - 1).astype(np.uint8)[codes]
    return Labels(tuple(low + int(k) for k in seen.nonzero()[0]), codes)


def _encode_sorted(values: Array) -> Labels:
    # Sorting a sample and searching it beats sorting every label.
    classes = np.unique(values[:: 1 + len(values) // 4096])
    found = np.empty(len(values), dtype=bool)

    def search(span: slice) -> None:
        places = classes[:-1].searchsorted(values[span])
        codes[span], found[span] = places, classes.take(places) == values[span]

    while True:
        labels = _checked(tuple(classes.tolist()), values)
        codes = np.empty(len(values), dtype=code_type(len(classes)))
        each_block(search, len(values), BLOCK_NUMBERS // 8)
        if found.all():
            return Labels(labels, codes)
        classes = np.union1d(classes, values[~found])


def is_missing(value: object) -> bool:
    """Whether a cell is None, NaN or pandas' NA."""
    return value is None or (value == value) is not True


def _checked(classes: tuple[Label, ...], values: Array) -> tuple[Label, ...]:
    if any(map(is_missing, classes)):
        row = next(i for i, value in enumerate(values) if is_missing(plain(value)))
        raise InputError("Row {row} has no label.", "Leave unlabelled rows out.", row=row + 1)
    fractions = any(isinstance(label, float) and not label.is_integer() for label in classes)
    if fractions and len(classes) > min(50, max(2, len(values) // 3)):
        raise InputError(
            "y looks continuous ({classes}), not like class labels.",
            "Pass the column that names each row's class.",
            classes=listed(classes, 3),
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            "y has {count:,} different labels; the limit is {limit:,} classes.",
            "Check that it is the class column and not an identifier.",
            count=len(classes),
            limit=MAX_CLASSES,
        )
    return classes


def find(label: Label, classes: Sequence[Label]) -> int | None:
    """The index of `label`. Text such as "1", typed or read from a file, finds the class 1."""
    label = plain(label)
    if label in classes:
        return classes.index(label)
    text = label_text(label)
    return next((k for k, known in enumerate(classes) if label_text(known) == text), None)


def label_text(label: Label) -> str:
    """A label as it is shown, with 1.0 as 1."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def texts(labels: Iterable[Label]) -> list[str]:
    """Labels as they are shown."""
    return [label_text(label) for label in labels]


def position(label: Label, classes: Sequence[Label], what: str) -> int:
    """`find`, refusing a label that is not a class; `what` says where it was named."""
    index = find(label, classes)
    if index is None:
        raise InputError(
            "{what} names {label}, which is not a class.",
            "The classes are {classes}.",
            what=setting(what),
            label=listed([plain(label)]),
            classes=listed(classes),
            hint=suggestion(label, classes),
        )
    return index


def by_class(values: Any, classes: Sequence[Label], what: str) -> list[Any]:
    """The values of a mapping that names every class once, in the order of `classes`."""
    if not hasattr(values, "items"):
        example = ", ".join(f"{label!r}: ..." for label in classes[:3])
        raise InputError(
            "{what} must name each class, as in {{{example}}}. A plain list is refused "
            "because its order is easy to get wrong.",
            "Name a result's array with dict(zip(model.classes, array)).",
            what=setting(what),
            example=example,
        )
    pairs = list(values.items())
    placed = {position(label, classes, what): value for label, value in pairs}
    if len(placed) < len(pairs):
        raise InputError("{what} names a class twice.", "Name each once.", what=setting(what))
    if absent := [label for k, label in enumerate(classes) if k not in placed]:
        raise InputError(
            "{what} leaves out {absent}.",
            "Name every class.",
            what=setting(what),
            absent=listed(absent),
        )
    return [placed[k] for k in range(len(classes))]


Priors: TypeAlias = Mapping[Label, float] | str | None


def prior_array(priors: Priors, classes: Sequence[Label], counts: Array | None = None) -> Array:
    """Checked priors in class order: the shares of `counts` if None, or "equal" ones."""
    if priors is None and counts is not None:
        return frozen(counts / counts.sum())
    if priors is None or (isinstance(priors, str) and priors == "equal"):
        return frozen(np.full(len(classes), 1 / len(classes)))
    given = by_class(priors, classes, "priors")
    for label, p in zip(classes, given, strict=True):
        if not (isinstance(p, Real) and 0 <= float(p) <= 1 + 1e-6):
            raise unwanted(p, Message("The prior of {label!r}", label=label), wanted_number(0, 1))
    values = frozen(given)
    if abs(values.sum() - 1) > 1e-6:
        raise InputError(
            "The priors sum to {total:.7g}.", "Make them sum to 1.", total=values.sum()
        )
    # Dividing by a sum that is 1 but for rounding would spoil an exact round trip.
    return values if abs(values.sum() - 1) < 1e-12 else frozen(values / values.sum())


def named(classes: Sequence[Label], values: Array) -> dict[Label, float]:
    """Each class with its value."""
    return dict(zip(classes, values.tolist(), strict=True))
