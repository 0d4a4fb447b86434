"""Labelled rows from one file or several."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from minrisk.inputs.cells import MAX_CATEGORIES
from minrisk.inputs.labels import Label, Labels, code_type, label_text
from minrisk.inputs.leaks import RowsByClass, giveaways
from minrisk.inputs.matrix import Encoded, Schema, StackedColumns
from minrisk.inputs.sample import Sample
from minrisk.io.tables.notation import Notation, refuse_sentinel
from minrisk.io.tables.reader import (
    TableSource,
    batch_count,
    name_of,
    names_of,
    read_batches,
    stem_of,
)
from minrisk.io.tables.roles import (
    ColumnRoles,
    ColumnSelection,
    declared_categorical,
    is_categorical,
    training_roles,
    without_totals,
)
from minrisk.io.tables.side_columns import SplitColumns, read_amounts
from minrisk.io.tables.spellings import Spellings
from minrisk.io.tables.table import FileOptions, FileTable
from minrisk.messages import InputError, Message, listed
from minrisk.numerics import Array
from minrisk.progress import track

_KEPT_CELLS = 2_000_000


@dataclass(frozen=True)
class Dataset:
    """Rows `X` and labels `y`, as `fit` takes them, with `notes` on what was understood."""

    X: Encoded
    y: Labels
    label: str | None
    notes: tuple[Message, ...]
    groups: Array | None = None
    order: Array | None = None

    @property
    def sample(self) -> Sample:
        return Sample.of(self.X, self.y, groups=self.groups, order=self.order)


@dataclass(frozen=True)
class TrainingBatch:
    """Feature columns and labels. Labels and categories are codes in order of appearance."""

    columns: list[Array]
    codes: Array
    amounts: dict[str, Array]


@dataclass(frozen=True)
class SettledColumns:
    """What is known once every row is read.

    `places` turns a label's code into its index in `classes`, and `kept` lists the columns of a
    batch that are features of `schema`.
    """

    classes: tuple[Label, ...]
    places: Array
    schema: Schema
    kept: list[int]
    label: str | None
    notes: tuple[Message, ...]


def file_classes(sources: Sequence[TableSource]) -> list[str]:
    """The class that each file stands for: its name, or its folder's if the names are equal."""
    for names in (map(stem_of, sources), (Path(name_of(s)).resolve().parent.name for s in sources)):
        if len(set(found := list(names))) == len(sources):
            return found
    raise InputError(
        "Two files have the same name, so they cannot name two classes.",
        "Rename one, or name the class column with `label`.",
    )


def understood(
    sources: Sequence[TableSource],
    schema: Schema,
    label: str | None,
    classes: Sequence[Label],
    counts: Array,
) -> Message:
    """One line on the rows, features and classes that were read."""
    shares = [
        f"{label_text(c)}{' ×' * (not isinstance(c, str))} {n:,}"
        for c, n in zip(classes[:12], counts.tolist(), strict=False)
    ]
    facts: dict[str, Any] = {
        "files": names_of(sources),
        "rows": f"{counts.sum():,}",
        "size": schema.size,
        "features": listed(schema.features),
        "counts": ", ".join(shares + ["..."] * (len(classes) > 12)),
    }
    if label is None:
        return Message(
            "{files}: {rows} rows; {size} feature(s) {features}; one class per file: {counts}.",
            **facts,
        )
    return Message(
        "{files}: {rows} rows; {size} feature(s) {features}; label {label}: {counts}.",
        label=repr(label),
        **facts,
    )


def options_for(selection: ColumnSelection, commas: bool = False) -> FileOptions:
    """How to read files so that no spelling that matters is lost; `commas` may mark decimals."""
    as_written = commas or selection.decimal == "," or bool(selection.categorical)
    return replace(selection.reading, keep_text=selection.reading.keep_text or as_written)


def gap_notes(unlabelled: int, gaps: int) -> list[Message]:
    """Say how many labels and cells were missing."""
    notes = [Message("Left out {n} row(s) with no label.", n=unlabelled)] * bool(unlabelled)
    return notes + [Message("{n} cell(s) are missing.", n=gaps)] * bool(gaps)


def recoded(column: Array, places: Sequence[int] | Array | None) -> Array:
    """A column with each category's code replaced by its place. One of numbers has no `places`."""
    if places is None:
        return column
    return np.append(places, np.nan)[np.fmax(column, -1).astype(np.intp)]


class TrainingFiles:
    """Reads labelled rows in batches. Go through `batches`, then call `finish`."""

    def __init__(self, sources: Sequence[TableSource], selection: ColumnSelection) -> None:
        self.sources, self.selection = sources, selection
        self.per_file = len(sources) > 1 and not selection.label
        self.first: FileTable | None = None
        self.notes: list[Message] = []
        self.split_columns = SplitColumns(selection)
        self.head: tuple[TrainingBatch, ...] = ()
        self.head_is_all = False

    def _start(self, table: FileTable) -> None:
        self.first = replace(table, frame=table.frame.clear(), lines=table.lines.clear())
        self.roles: ColumnRoles = training_roles(table, self.selection, self.per_file)
        selection, declared = self.selection, set(declared_categorical(table, self.selection))
        self.categorical = [
            j
            for j, name in enumerate(self.roles.features)
            if name in declared or is_categorical(table, name, selection)
        ]
        self.notation = Notation(selection.decimal, selection.missing)
        self.notes += [*table.notes, *self.roles.notes]
        self._forget()

    def _forget(self) -> None:
        source, selection = name_of(self.sources[0]), self.selection
        self.labels = Spellings(
            self.roles.label, source, selection.case, selection.renames, selection.missing_labels
        )
        self.categories = {
            j: Spellings(self.roles.features[j], source, selection.case, missing=selection.missing)
            for j in self.categorical
        }
        self.unlabelled = self.gaps = 0
        self.drawn = RowsByClass(len(self.roles.features))

    def batches(self, only: int | None = None) -> Iterator[TrainingBatch]:
        """The rows of every file, or `only` of one.

        A later pass gets the first few batches from memory, since it may want no more.
        """
        if only is not None:
            yield from self._read(only)
        elif self.head:
            yield from self.head
            if not self.head_is_all:
                yield from islice(self._read(None), len(self.head), None)
        else:
            head, cells, is_all = [], 0, True
            for batch in self._read(None):
                if is_all := cells <= _KEPT_CELLS:
                    head.append(batch)
                    cells += len(batch.codes) * len(batch.columns)
                yield batch
            self.head, self.head_is_all = tuple(head), is_all

    def _read(self, only: int | None) -> Iterator[TrainingBatch]:
        names = file_classes(self.sources) if self.per_file else [""] * len(self.sources)
        chosen = range(len(names)) if only is None else [only]
        reading, selection = options_for(self.selection), self.selection
        tables = ((i, t) for i in chosen for t in read_batches(self.sources[i], reading))
        later: dict[int, Notation] = {}
        for i, read in track(tables, batch_count(self.sources)):
            table, totals = without_totals(read)
            if self.first is None:
                self._start(table)
            self.notes += totals
            if i and i not in later:
                later[i] = Notation(selection.decimal, selection.missing, self.notation.with_commas)
            batch = self._batch(self._aligned(table), names[i], later.get(i, self.notation))
            if len(batch.codes):
                yield batch

    def fresh(self) -> "TrainingFiles":
        """A reader with the same roles for the columns, that has counted nothing yet."""
        other = copy(self)
        other._forget()
        return other

    def absorb(self, other: "TrainingFiles") -> tuple[list[int], dict[int, list[int]]]:
        """Take over what a `fresh` reader has seen.

        Return the codes of its labels, and of each column's categories, as this one's.
        """
        codes = self.labels.absorb(other.labels)
        categories = {j: own.absorb(other.categories[j]) for j, own in self.categories.items()}
        self.unlabelled += other.unlabelled
        self.gaps += other.gaps
        drawn, places = other.drawn, np.array(codes, dtype=np.intp)
        if codes:
            columns = [recoded(column, categories.get(j)) for j, column in enumerate(drawn.X.T)]
            self.drawn.add(columns, places[drawn.y], self.labels.counts, drawn.lots)
        return codes, categories

    def _aligned(self, table: FileTable) -> FileTable:
        """A later file under the first file's column names."""
        assert self.first is not None
        names = self.first.columns
        found = (
            [table.find(name) for name in names]
            if table.named and self.first.named
            else table.columns
        )
        needed = [*(self.roles.flags or filter(None, [self.roles.label])), *self.roles.features]
        pairs = {new: old for new, old in zip(names, found, strict=False) if old}
        if len(found) != len(names) or not set(needed) <= set(pairs):
            raise InputError(
                "{source} has columns {columns}, but {first} has {expected}.",
                "Give every file the same columns.",
                source=table.source,
                columns=listed(table.columns),
                first=self.first.source,
                expected=listed(names),
            )
        return replace(table, frame=pl.DataFrame([table[o].alias(n) for n, o in pairs.items()]))

    def _batch(self, table: FileTable, file_class: str, notation: Notation) -> TrainingBatch:
        if self.roles.label is None:
            codes = np.full(len(table), self.labels.add(file_class, len(table)))
        else:
            codes = self.labels.encode(self.roles.labels(table))
            if (unlabelled := codes < 0).any():
                self.unlabelled += int(unlabelled.sum())
                table, codes = table.filter(pl.Series(~unlabelled)), codes[~unlabelled]
        self.split_columns.add(table)
        columns = []
        for j, name in enumerate(self.roles.features):
            if j in self.categories:
                values = self.categories[j].encode(table[name]).astype(np.float64)
                values[values < 0] = np.nan
            else:
                numbers = notation.numbers(table, name)
                if not self.selection.missing:
                    refuse_sentinel(numbers, name, table.source)
                values = numbers.to_numpy()
            self.gaps += int(np.isnan(values).sum())
            columns.append(values)
        if len(codes):
            self.drawn.add(columns, codes, self.labels.counts)
        amounts = read_amounts(table, self.selection.cost_names(table), notation)
        return TrainingBatch(columns, codes.astype(code_type(len(self.labels.seen))), amounts)

    def _copies(self) -> list[int]:
        """The features that only repeat the label. Others that give it away are a question."""
        features = self.roles.features
        if self.selection.features or len(features) == 1:
            return []
        categorical = np.isin(range(len(features)), list(self.categories))
        found = giveaways(self.drawn.X, self.drawn.y, categorical)
        if len(found.copies) == len(features):
            return []  # Fitting still gives notice of them.
        if telling := [features[j] for j in found.codes or found.flags]:
            block = ",".join([*telling, self.roles.label or ""])
            flagged = not found.codes and set(self.labels.names()) == {0, 1}
            hint = Message(
                "If these flags and the label mark classes, pass `label={block}`.", block=block
            )
            raise InputError(
                "In {source}, the label can be told from {names} alone.",
                "Pass `ignore={ignore}`, or if that is known before the class is, keep it by "
                "listing it in `features`.",
                source=names_of(self.sources),
                names=listed(telling),
                ignore=",".join(telling),
                hint=hint if flagged else None,
            )
        return found.copies

    def finish(self) -> SettledColumns:
        """Check the labels, and name the classes and features."""
        labels, features = self.labels, self.roles.features
        self._check_labels()
        classes, places = labels.settled()
        copies = self._copies()
        kept = [j for j in range(len(features)) if j not in copies]
        categories = {j: tuple(map(label_text, s.settled()[0])) for j, s in self.categories.items()}
        for j in (j for j, values in categories.items() if len(values) > MAX_CATEGORIES):
            raise InputError(
                "Column {name!r} has {count:,} different texts; the limit is {limit:,} categories.",
                "Leave it out with `ignore`.",
                name=features[j],
                count=len(categories[j]),
                limit=MAX_CATEGORIES,
            )
        categories = {j: values for j, values in categories.items() if values}  # Else all gaps.
        marks = self.notation.with_commas
        decimals = {j: marks[name] for j, name in enumerate(features) if name in marks}
        missing = tuple(self.selection.missing)
        schema = Schema(len(features), tuple(features), categories, decimals, missing).select(kept)
        counts = labels.counts[places.argsort()]
        notes = [understood(self.sources, schema, self.roles.label, classes, counts), *self.notes]
        if copies:
            names = listed(features[j] for j in copies)
            notes.append(Message("Left out {names}: a copy of the label.", names=names))
        if schema.categories:
            names = listed((schema.features[j] for j in schema.categories), 20)
            notes.append(Message("Categorical: {names}.", names=names))
        for spellings in (labels, *self.categories.values()):
            notes += spellings.notices()
        notes += self.notation.notes() + gap_notes(self.unlabelled, self.gaps)
        return SettledColumns(classes, places, schema, kept, self.roles.label, tuple(notes))

    def _check_labels(self) -> None:
        labels = self.labels
        names, counts = labels.names(), labels.counts
        if len(names) < 2:
            one = Message("one class, {name}", name=listed(names))
            raise InputError(
                "{place} has {found}.",
                "Name the class column with `label`, or give one file per class.",
                place=labels.place,
                found=one if names else Message("no labels"),
            )
        labels.refuse_idle_renames()
        if self.per_file:
            return
        K, numeric, lone = len(names), not isinstance(names[0], str), (counts == 1).mean()
        fractional = any(isinstance(name, float) for name in names)
        unlike = (K > 10 and lone > 0.7) or (numeric and K > 20 and lone > 0.15)
        unlike |= fractional and min(20, max(2, counts.sum() // 3)) < K
        if not self.selection.label:  # A guess has to be convincing.
            unlike |= (K > 2 and lone > 0.5) or (
                numeric and K > 10 and (K > 100 or counts.min() < 3)
            )
        if unlike:
            raise labels.unlike_labels(names[:3], K)
        labels.refuse_ambiguous_case()


def read_training(sources: Sequence[TableSource], selection: ColumnSelection) -> Dataset:
    """All labelled rows, in memory."""
    files = TrainingFiles(sources, selection)
    batches = list(files.batches())
    settled = files.finish()
    columns = []
    for j in settled.kept:
        column = np.concatenate([batch.columns[j] for batch in batches])
        spellings = files.categories.get(j)
        columns.append(recoded(column, spellings.settled()[1] if spellings else None))
    places = settled.places.astype(code_type(len(settled.classes)))
    y = Labels(settled.classes, places[np.concatenate([batch.codes for batch in batches])])
    amounts = {
        n: np.concatenate([batch.amounts[n] for batch in batches]) for n in selection.amounts
    }
    return Dataset(
        Encoded(StackedColumns(columns), settled.schema, amounts),
        y,
        settled.label,
        settled.notes,
        **files.split_columns.gathered(),
    )
