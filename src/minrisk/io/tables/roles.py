"""Which column is the label, which are features, and which are neither."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from minrisk.inputs.labels import Label
from minrisk.inputs.leaks import is_counter, may_be_id_or_date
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
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"^(\d{1,4}[-/.年]\d{1,2}[-/.月](\d{1,2}|\d{4})(\D|$)"
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\.0)?$"
    r"|(19|20)\d\d[-/年](0?[1-9]|1[0-2])月?$"
    rf"|(\d{{1,2}}[- ]{_MONTH}|{_MONTH}\.? \d{{1,2}}),?[- ]\d{{2,4}})"
)
_COMMA_CODE = r"^-?\d+(,(\d{1,2}|\d{4,}))?$"
_TOTAL = r"(?i)^((grand |sub)?totals?|sum|mean|average|[合总小共]计|总和|平均值?|均值)[:：]?$"
# These head a label only if its values look like classes.
_LIKELY_LABELS = ("y", "outcome", "result", "结果")
_FEW_CLASSES = 5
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
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    decimal: str | None = None
    group: str | None = None
    time: str | None = None
    amounts: Sequence[str] = ()

    def cost_names(self, table: FileTable) -> dict[str, str]:
        """The column of each cost that differs by row."""
        for name in (name for name in self.amounts if not table.find(name)):
            raise InputError(
                "A cost is {name!r}, which is no number and no column of {source}.",
                "Give a number, or the name of a column of costs.",
                name=name,
                source=table.source,
                hint=suggestion(name, table.columns),
            )
        return {name: table.find(name) or name for name in self.amounts}

    def split_names(self, table: FileTable) -> list[str | None]:
        """The columns of groups and of times, where they are given."""
        given = {"group": self.group, "time": self.time}
        return [text and table.column(text, key) for key, text in given.items()]

    @property
    def needs_all_rows(self) -> bool:
        """Whether it names groups, times or costs, with which rows are held out only in memory."""
        return bool(self.group or self.time or self.amounts)

    @property
    def missing_labels(self) -> list[str]:
        """A number that marks a gap among measurements, such as 0, can still be a class."""
        return [text for text in self.missing if not cells.is_number(text)]


@dataclass(frozen=True)
class ColumnRoles:
    """Columns by name, and notes on those that play no part.

    The label may be a block of `flags`, whose names it then joins with commas.
    """

    label: str | None
    features: list[str]
    notes: list[Message]
    flags: Sequence[str] = ()

    def labels(self, table: FileTable) -> pl.Series:
        """The label's cells, or the name of the flag that each row raises."""
        if not self.flags:
            column = table[self.label or ""]
            some = column.head(_FIRST_ROWS)
            if column.dtype == pl.String and some.str.contains(_COMMA_CODE).all():
                return column.str.replace(r"^(-?\d+),(\d+)$", "${1}.${2}")
            return column
        block = np.column_stack([table.numbers(name).to_numpy() for name in self.flags])
        raised = block == 1
        for row in np.flatnonzero((raised.sum(1) > 1) | (~raised & (abs(block) > 0)).any(1))[:1]:
            raise InputError(
                "{source}, line {line}: columns {names} do not mark one class.",
                "Several columns in `label` must hold 0 or 1, with a single 1 in each row.",
                source=table.source,
                line=table.lines[int(row)],
                names=listed(self.flags),
            )
        places = np.where(raised.any(1), raised.argmax(1), len(self.flags))
        return pl.Series([*self.flags, None]).gather(places)


def _given_label(table: FileTable, text: str | None) -> tuple[str | None, list[str]]:
    """The label that the user names, and its flags if it is a block."""
    names = table.several([text], "label") if text else []
    return ",".join(names) or None, names if len(names) > 1 else []


def without_totals(table: FileTable) -> tuple[FileTable, list[Message]]:
    """The table without the last rows that a lone word such as Total marks, and a note of them."""
    totals: list[int] = []
    for column in map(table.__getitem__, table.columns[:2] + table.columns[2:][-1:]):
        if column.dtype == pl.String and len(column) > 3:
            for word in column.tail(3).filter(column.tail(3).str.contains(_TOTAL)):
                if len(lines := table.lines.filter(column == word)) == 1:
                    totals.append(lines.item())
    if not totals:
        return table, []
    note = Message(
        "Left out line {lines} of {source}: totals.", lines=listed(totals), source=table.source
    )
    return table.filter(~table.lines.is_in(totals)), [note]


def _values(table: FileTable, name: str) -> Array:
    return cells.numbers(table[name].head(_FIRST_ROWS)).values.drop_nulls().to_numpy()


def _plain_values(table: FileTable, name: str) -> Array:
    """A column's numbers, unless marks or signs show that they are amounts."""
    column = table[name].head(_FIRST_ROWS)
    plain = column.dtype != pl.String or not column.str.contains(r"[^\d\s-]").mean()
    return _values(table, name) if plain and cells.holds_numbers(column) else np.empty(0)


def is_categorical(table: FileTable, name: str, selection: ColumnSelection) -> bool:
    """Whether a feature's type or its cells make it categorical."""
    column = table[name]
    return column.dtype == pl.Boolean or not cells.holds_numbers(
        column, selection.missing, table.declared
    )


def declared_categorical(table: FileTable, selection: ColumnSelection) -> list[str]:
    """The columns that the user calls categorical."""
    if list(selection.categorical) == ["all"] and not table.find("all"):
        return table.columns
    return table.several(selection.categorical, "categorical")


def counts_up(table: FileTable, name: str, anywhere: bool = False) -> bool:
    """Whether a column counts 1, 2, 3, ... with few gaps, or from `anywhere`."""
    if not cells.holds_numbers(table[name]) or len(values := _values(table, name)) < 3:
        return False
    steps = np.diff(values)
    started = anywhere or values[0] in (0, 1)
    # An exercise's few points, such as 1, 2, 3, 6, 7, 8, must not pass for a count with a gap.
    steady = (steps == 1).mean() >= (0.7 if table.named or len(values) > 20 else 1)
    return bool(started and steady and (values % 1 == 0).all() and (steps > 0).all())


def serial_columns(table: FileTable, among: Sequence[str], anywhere: bool = False) -> list[str]:
    """The columns that only number the rows."""

    def is_serial(name: str) -> bool:
        if not anywhere and is_counter(_plain_values(table, name)):
            return True
        if not table.named:
            return name in among[:2] and counts_up(table, name, anywhere)
        if name_key(name) == f"{UNNAMED}1":
            return not (cells.holds_numbers(table[name]) and (_values(table, name) % 1).any())
        if _COUNTER_NAMES.fullmatch(name_key(name)):
            return counts_up(table, name, anywhere=True)
        return name_key(name) in _SERIAL_NAMES

    return list(filter(is_serial, among))


def _named_label(table: FileTable, among: Sequence[str]) -> str | None:
    return next((name for name in among if table.named and name_key(name) in LABEL_NAMES), None)


def default_label(table: FileTable, among: Sequence[str]) -> str:
    """The column that is headed as the class, the only text column, or else the last."""
    texts = [name for name in among if not cells.holds_numbers(table[name])]
    return table.label or _named_label(table, among) or (texts if len(texts) == 1 else among)[-1]


def _class_count(table: FileTable, name: str) -> int | None:
    """The number of values in a column that could be the label: a few words or whole numbers."""
    if not cells.is_plain(column := table[name].gather_every(1 + len(table) // _FIRST_ROWS)):
        return None
    count = cells.words(column).drop_nulls().n_unique()
    fractions = cells.holds_numbers(column) and (np.floor(x := _values(table, name)) < x).any()
    return count if 0 < count <= min(_FEW_CLASSES, len(column) // 2) and not fractions else None


def _guessed_label(table: FileTable, among: Sequence[str]) -> str:
    """`default_label`, unless another column is as likely."""
    if marked := table.label or _named_label(table, among):
        return marked
    guess, first, last = default_label(table, among), among[0], among[-1]
    if not (count := _class_count(table, last)):
        return guess
    if name_key(last) in _LIKELY_LABELS:
        return last
    # A guess other than the last column is the only one of text.
    rival = last if guess != last and count > 1 else None
    if (
        guess == last != first
        and not table.named
        and 1 < (_class_count(table, first) or 0) <= count
    ):
        alike = cells.holds_numbers(table[first]) == cells.holds_numbers(table[last])
        rival = first if alike else None
    if rival:
        raise InputError(
            "In {source}, either column {one!r} or column {other!r} could be the label.",
            "Pass `label={one}` or `label={other}`.",
            source=table.source,
            one=guess,
            other=rival,
        )
    return guess


def training_roles(table: FileTable, selection: ColumnSelection, per_file: bool) -> ColumnRoles:
    """The roles in a file to learn from. With `per_file`, the file itself is the class."""
    ignored = table.several(selection.ignore, "ignore")
    picked = table.several(selection.features, "features")
    label, flags = _given_label(table, selection.label)
    group, time = selection.split_names(table)
    costs = [name for name in selection.cost_names(table).values() if name not in picked]
    rest = [
        name for name in table.columns if name not in (label, *flags, *ignored, group, time, *costs)
    ]
    serial = [name for name in serial_columns(table, rest) if name not in picked]
    needed = 1 if label or per_file else 2
    if len(rest) - len(serial) < needed:  # The only feature may happen to count.
        serial = [name for name in serial if name_key(name) in _SERIAL_NAMES]
    rest = [name for name in rest if name not in serial]
    if per_file:
        if (found := _named_label(table, rest)) and table[found].n_unique() > 1:
            raise InputError(
                "Several files mean one class per file, but {source} has a column {name!r} with "
                "several values.",
                "Pass `label={name}`, or `ignore={name}`.",
                source=table.source,
                name=found,
            )
    elif label is None and (free := [name for name in rest if name not in picked]):
        label = _guessed_label(table, free)
    features = picked or [name for name in rest if name != label]
    if label in picked or set(flags) & set(picked):
        raise InputError(
            "Column {label!r} is given as both the label and a feature.", "Choose one.", label=label
        )
    vouched = picked or table.several(
        [c for c in selection.categorical if c != "all"], "categorical"
    )
    unusable = [name for name in features if name not in vouched and _is_unusable(table, name)]
    features = [name for name in features if name not in unusable]
    if not rest and not picked:
        raise InputError(
            "{source} has no column left to use as a feature.",
            "Leave fewer out with `ignore`, or name the ones to use with `features`.",
            source=table.source,
        )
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
    if costs:
        notes.append(Message("Left out {names}: costs.", names=listed(costs)))
    if group:
        notes.append(Message("Rows with the same {name!r} are held out together.", name=group))
    if time:
        notes.append(Message("Only rows that are later by {name!r} are held out.", name=time))
    if ignored:
        notes.append(Message("Left out {names}, as asked.", names=listed(ignored)))
    for name in features if len(features) > 1 else ():
        if name not in vouched and may_be_id_or_date(_plain_values(table, name)):
            raise InputError(
                "{source}, column {name!r} looks like an id or a date.",
                "Leave it out with `ignore={name}`, or keep it by listing it in `features`.",
                source=table.source,
                name=name,
            )
    return ColumnRoles(label, features, notes, flags)


def _is_unusable(table: FileTable, name: str) -> bool:
    """Whether a column holds dates, names or nothing."""
    column = table[name]
    if column.dtype in (pl.Date, pl.Datetime, pl.Time) or not cells.is_plain(column):
        return True
    if column.dtype.is_numeric():
        first = column.head(_FIRST_ROWS).drop_nulls()
        if first.len() and not 19_000_000 < first[0] < 21_000_000:  # Only 20240301 is a date.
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
    block = hint if hint and "," in hint and all(map(table.find, hint.split(","))) else None
    label, flags = _given_label(table, selection.label or table.label or block)
    ignored = table.several(selection.ignore, "ignore")
    ignored += filter(None, selection.split_names(table))
    ignored += set(selection.cost_names(table).values()) - set(map(table.find, schema.features))
    rest = [name for name in table.columns if name not in (label, *flags, *ignored)]
    picked = table.several(selection.features, "features")
    named = [] if picked else _model_columns(table, rest, schema)
    features = picked or (named if table.named else [])
    if len(rest) > schema.size:
        serial = set(serial_columns(table, rest, anywhere=True)) - set(features)
        rest = [name for name in rest if name not in serial]
    spare = [name for name in rest if name not in features]
    spare = [name for name in spare if cells.is_plain(table[name])]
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
    return ColumnRoles(label, features, [], flags)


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
        column = table[name].head(_FIRST_ROWS)
        values = cells.words(column.unique()).drop_nulls()
        return len(values) > 0 and all(key_of(value, "fold") in known for value in values)

    # Labels stand where they stood in training, or near an end of the row.
    for name in (hint, *spare[::-1][:2], *spare[:2][::-1]):
        if name and name in spare and holds_classes(name):
            return name
    name = default_label(table, spare)
    if not cells.holds_numbers(table[name]):
        return name
    few = table[name].n_unique() <= len(classes) + 1
    return name if few and not (_values(table, name) % 1).any() else None
