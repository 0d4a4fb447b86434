"""Which column is the label, which are features, and which are neither."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Schema
from minrisk.io.tables import cells
from minrisk.io.tables.layout import LABEL_NAMES, UNNAMED
from minrisk.io.tables.spellings import LetterCase, key_of, matcher
from minrisk.io.tables.table import FileOptions, FileTable, name_key
from minrisk.messages import InputError, Message, listed, suggestion
from minrisk.numerics import Array

_SERIAL_NAMES = ("id", "编号", "序号", "学号", "样本编号", "样本号")
# These can also name a measurement, so they must count upward as well.
_COUNTER_NAMES = re.compile(rf"no\.?|index|row|serial|sample|#|{UNNAMED}:?\d+|__index_level_0__")
_DATE = r"^\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}"
# A number with something around it: 170cm, $1.50 or (3.2).
_MEASUREMENT = r"^([-+(]?\d+|\D{0,3}\d*\.\d+)\D*$"
_FIRST_ROWS = 5_000


@dataclass(frozen=True)
class ColumnSelection:
    """The user's choices about columns and labels. Columns go by name or position from 1."""

    label: str | None = None
    ignore: Sequence[str] = ()
    features: Sequence[str] = ()
    case: LetterCase | None = None
    renames: Mapping[str, str] = field(default_factory=dict)
    reading: FileOptions = field(default_factory=FileOptions)


@dataclass(frozen=True)
class ColumnRoles:
    """Columns by name, and notes on those that play no part."""

    label: str | None
    features: list[str]
    notes: list[Message]


def _values(table: FileTable, name: str) -> Array:
    column = table.frame[name].head(_FIRST_ROWS)
    return cells.numbers(column, table.decimal_comma)[0].drop_nulls().to_numpy()


def counts_up(table: FileTable, name: str, anywhere: bool = False) -> bool:
    """Whether a column counts 1, 2, 3, ... with few gaps, or from `anywhere`."""
    if not cells.holds_numbers(table.frame[name]) or len(values := _values(table, name)) < 3:
        return False
    steps = np.diff(values)
    started = anywhere or values[0] in (0, 1)
    return bool(
        started and (values % 1 == 0).all() and (steps > 0).all() and (steps == 1).mean() >= 0.7
    )


def serial_columns(table: FileTable, among: Sequence[str], anywhere: bool = False) -> list[str]:
    """The columns that only number the rows."""

    def is_serial(name: str) -> bool:
        if not table.named:
            return name in among[:2] and counts_up(table, name, anywhere)
        if name_key(name) == f"{UNNAMED}1":
            return not (cells.holds_numbers(table.frame[name]) and (_values(table, name) % 1).any())
        if _COUNTER_NAMES.fullmatch(name_key(name)):
            return counts_up(table, name, anywhere=True)
        return name_key(name) in _SERIAL_NAMES

    return list(filter(is_serial, among))


def _named_label(table: FileTable, among: Sequence[str]) -> str | None:
    return next((name for name in among if table.named and name_key(name) in LABEL_NAMES), None)


def default_label(table: FileTable, among: Sequence[str]) -> str:
    """The column that is headed as the class, the only text column, or else the last."""
    texts = [name for name in among if not cells.holds_numbers(table.frame[name])]
    return table.label or _named_label(table, among) or (texts if len(texts) == 1 else among)[-1]


def training_roles(table: FileTable, selection: ColumnSelection, per_file: bool) -> ColumnRoles:
    """The roles in a file to learn from. With `per_file`, the file itself is the class."""
    ignored = table.several(selection.ignore, "ignore")
    picked = table.several(selection.features, "features")
    label = table.column(selection.label, "label") if selection.label else None
    rest = [name for name in table.columns if name not in (label, *ignored)]
    serial = [name for name in serial_columns(table, rest) if name not in picked]
    needed = 1 if label or per_file else 2
    if not table.named and len(rest) - len(serial) < needed:
        serial = []  # The only feature happens to count.
    rest = [name for name in rest if name not in serial]
    if per_file:
        if (found := _named_label(table, rest)) and table.frame[found].n_unique() > 1:
            raise InputError(
                "Several files mean one class per file, but {source} has a column {name!r} with "
                "several values.",
                "Pass `label={name}`, or `ignore={name}`.",
                source=table.source,
                name=found,
            )
    elif label is None and (free := [name for name in rest if name not in picked]):
        label = default_label(table, free)
    features = picked or [name for name in rest if name != label]
    if label in picked:
        raise InputError(
            "Column {label!r} is given as both the label and a feature.", "Choose one.", label=label
        )
    unusable = [] if picked else [name for name in features if _is_unusable(table, name)]
    features = [name for name in features if name not in unusable]
    if not features or not (label or per_file):
        raise InputError(
            "{source} needs a label column and a feature, but has only {columns} to use.",
            "Give labelled rows, or one file per class.",
            source=table.source,
            columns=listed(rest),
        )
    notes = []
    if unusable:
        notes.append(
            Message("Left out {names}: names, dates or no values.", names=listed(unusable))
        )
    if serial:
        notes.append(Message("Left out {names}: serial number.", names=listed(serial)))
    if ignored:
        notes.append(Message("Left out {names}, as asked.", names=listed(ignored)))
    if not picked and len(table) >= 20 and counts_up(table, features[0]):
        name = repr(features[0])
        notes.append(
            Message(
                "{name} counts 1, 2, 3, ...",
                "Leave it out with `ignore` if it numbers the rows.",
                name=name,
            )
        )
    return ColumnRoles(label, features, notes)


def _is_unusable(table: FileTable, name: str) -> bool:
    """Whether a column holds dates, names or nothing."""
    column = table.frame[name]
    if column.dtype.is_temporal() or column.dtype.is_nested():
        return True
    if column.dtype.is_numeric():
        return False
    text = cells.words(column.head(_FIRST_ROWS)).drop_nulls()
    if text.is_empty():
        return len(table) <= _FIRST_ROWS
    if text.str.contains(_DATE).all():
        return True
    if cells.holds_numbers(column):
        return False
    kinds = text.n_unique()
    if 2 * text.str.contains(_MEASUREMENT).sum() > len(text) and kinds > max(6, len(text) // 4):
        table.numbers(name)  # Quotes the first cell that is not a plain number.
    return len(text) >= 8 and kinds > 0.8 * len(text)


def _model_columns(table: FileTable, among: list[str], schema: Schema) -> list[str]:
    """The columns that bear the names of a model's features, in the model's order."""
    found = [table.find(name) for name in schema.features]
    named = [name for name in found if name and name in among]
    by_position = not named and schema.has_default_names
    if len(named) == schema.size or by_position or not table.named:
        return named
    absent = [name for name in schema.features if table.find(name) not in among]
    raise InputError(
        "The model needs column {absent}, but {source} has {columns}.",
        "Rename them, or list the ones to use with `features`.",
        absent=listed(absent),
        source=table.source,
        columns=listed(among, 12),
        hint=suggestion(absent[0], set(among) - set(named)),
    )


def query_roles(
    table: FileTable,
    selection: ColumnSelection,
    schema: Schema,
    classes: tuple[Label, ...],
    hint: str | None,
) -> ColumnRoles:
    """The roles in a file for a model. `hint` is the label column of its training file."""
    label = table.column(selection.label, "label") if selection.label else table.label
    ignored = table.several(selection.ignore, "ignore")
    rest = [name for name in table.columns if name not in (label, *ignored)]
    picked = table.several(selection.features, "features")
    named = [] if picked else _model_columns(table, rest, schema)
    features = picked or (named if table.named else [])
    if len(rest) > schema.size:
        serial = set(serial_columns(table, rest, anywhere=True)) - set(features)
        rest = [name for name in rest if name not in serial]
    spare = [name for name in rest if name not in features]
    if label is None and len(rest) > schema.size and spare:
        label = _query_label(table, spare, classes, selection, hint)
    if not features:
        features = [name for name in rest if name != label]
        if len(features) > len(named) == schema.size:
            features = named  # The model used only some columns of a file with no header.
    if len(features) != schema.size:
        raise InputError(
            "The model takes {size} features ({features}), but {source} offers {count}.",
            "Say which columns to use with `features`, or which to leave out with `label` and"
            " `ignore`.",
            size=schema.size,
            features=listed(schema.features),
            source=table.source,
            count=len(features),
        )
    return ColumnRoles(label, features, [])


def _query_label(
    table: FileTable,
    spare: list[str],
    classes: tuple[Label, ...],
    selection: ColumnSelection,
    hint: str | None,
) -> str | None:
    if table.named and (found := table.find(hint or "") or _named_label(table, spare)) in spare:
        return found
    known = {*matcher(classes, "fold"), *(key_of(old, "fold") for old in selection.renames)}

    def holds_classes(name: str) -> bool:
        column = table.frame[name].head(_FIRST_ROWS)
        if column.dtype.is_nested():
            return False
        values = cells.words(column.unique()).drop_nulls()
        return len(values) > 0 and all(key_of(value, "fold") in known for value in values)

    # Labels stand where they stood in training, or near an end of the row.
    for name in (hint, *spare[::-1][:2], *spare[:2][::-1]):
        if name and name in spare and holds_classes(name):
            return name
    name = default_label(table, spare)
    if not cells.holds_numbers(table.frame[name]):
        return name
    few = table.frame[name].n_unique() <= len(classes) + 1
    return name if few and not (_values(table, name) % 1).any() else None
