"""Rows for a model to decide or to be tested on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from minrisk.decision.model import BayesModel
from minrisk.inputs.cells import unseen_notice
from minrisk.inputs.labels import Labels, code_type, label_text, position
from minrisk.inputs.matrix import Encoded, StackedColumns
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import typed_points
from minrisk.io.tables.datasets import Dataset, file_classes, gap_notes, options_for, understood
from minrisk.io.tables.notation import Notation
from minrisk.io.tables.reader import TableSource, batch_count, names_of, read_batches
from minrisk.io.tables.roles import (
    ColumnRoles,
    ColumnSelection,
    declared_categorical,
    query_roles,
    without_totals,
)
from minrisk.io.tables.side_columns import SplitColumns, read_amounts
from minrisk.io.tables.spellings import Spellings, key_of, matcher
from minrisk.io.tables.table import FileTable
from minrisk.messages import InputError, Message, listed, setting
from minrisk.numerics import Array
from minrisk.numerics.blocks import block_rows, spans
from minrisk.progress import track


@dataclass(frozen=True)
class QueryBatch:
    """Rows `X` of a `table`; `truth` indexes the model's classes if labels were asked for."""

    X: Encoded
    table: FileTable
    truth: Array | None = None


class QueryFiles:
    """Reads rows in the columns and codes of a model, in batches."""

    def __init__(
        self,
        sources: Sequence[TableSource],
        model: BayesModel,
        selection: ColumnSelection,
        labelled: bool = False,
    ) -> None:
        self.sources, self.model = sources, model
        schema, self.labelled = model.schema, labelled
        self.selection = replace(selection, missing=(*schema.missing, *selection.missing))
        self.reading = replace(
            options_for(selection, commas="," in schema.decimals.values()),
            one_feature=schema.size == 1 and not labelled,
            every_row=not labelled,
        )

    def __iter__(self) -> Iterator[QueryBatch]:
        return self._batches(self.sources)

    def _batches(self, sources: Sequence[TableSource]) -> Iterator[QueryBatch]:
        self.rows = self.unlabelled = self.gaps = 0
        self.split_columns = SplitColumns(self.selection)
        self.counts = np.zeros(len(self.model.classes), dtype=np.int64)
        self.idle = dict(self.selection.renames if self.labelled else {})
        self.remarks: dict[Message, None] = {}
        for source in sources:
            for roles, table in self._tables(source):
                truth = self._truth(table, roles, source) if self.labelled else None
                if truth is not None and (truth < 0).any():
                    self.unlabelled += int((truth < 0).sum())
                    table, truth = table.filter(pl.Series(truth >= 0)), truth[truth >= 0]
                if truth is not None:
                    self.counts += np.bincount(truth, minlength=len(self.counts))
                    self.split_columns.add(table)
                self.rows += len(table)
                columns = [self._column(table, name, j) for j, name in enumerate(roles.features)]
                amounts = read_amounts(table, self.selection.cost_names(table), self.notation)
                X = Encoded(StackedColumns(columns), self.model.schema, amounts)
                yield QueryBatch(X, table, truth)

    def _tables(self, source: TableSource) -> Iterator[tuple[ColumnRoles, FileTable]]:
        """Batches short enough for their results too, which grow with the classes."""
        roles, step = None, block_rows(len(self.model.classes))
        tables, count = read_batches(source, self.reading), batch_count([source])
        # A bar of one step would show nothing, and silence the work inside it.
        for read in track(tables, count) if count > 1 else tables:
            table, totals = without_totals(read) if self.labelled else (read, [])
            self.remarks |= dict.fromkeys(totals)
            self.roles = roles = roles or self._roles(table)
            for span in spans(len(table), step) or [slice(0)]:
                yield roles, replace(table, frame=table.frame[span], lines=table.lines[span])

    def _roles(self, table: FileTable) -> ColumnRoles:
        model, selection = self.model, self.selection
        hint = model.training.label if model.training else None
        self.remarks |= dict.fromkeys(table.notes)
        roles = query_roles(table, selection, model.schema, model.classes, hint)
        for name in set(declared_categorical(table, selection)) & set(roles.features):
            if roles.features.index(name) not in model.schema.categories:
                raise InputError(
                    "The model takes {name!r} as a number.",
                    "Give `categorical` when fitting.",
                    name=name,
                )
        trained = {roles.features[j]: mark for j, mark in model.schema.decimals.items()}
        self.notation = Notation(selection.decimal, selection.missing, trained)
        return roles

    def _known(
        self, spellings: Spellings, codes: Array, known: tuple[object, ...]
    ) -> tuple[Array, list[object]]:
        """Codes as indices into `known`, with -1 for a gap or a stranger, and the strangers."""
        index, names = matcher(known, self.selection.case), spellings.names()
        places = [
            index.get(key_of(n, "keep"), index.get(key_of(n, self.selection.case), -1))
            for n in names
        ]
        return np.array([*places, -1])[codes], [
            n for n, k in zip(names, places, strict=True) if k < 0
        ]

    def _column(self, table: FileTable, name: str, j: int) -> Array:
        if categories := self.model.schema.categories.get(j):
            spellings = Spellings(name, table.source, "keep", missing=self.selection.missing)
            codes, unseen = self._known(spellings, spellings.encode(table[name]), categories)
            values = np.where(codes < 0, np.nan, codes)
            if unseen:
                self.remarks[unseen_notice(name, unseen)] = None
        else:
            values = self.notation.numbers(table, name).to_numpy()
        self.gaps += int(np.isnan(values).sum())
        return values

    def _truth(self, table: FileTable, roles: ColumnRoles, source: TableSource) -> Array:
        classes = self.model.classes
        spellings = Spellings(
            roles.label,
            table.source,
            self.selection.case or "keep",
            self.selection.renames,
            self.selection.missing_labels,
        )
        if roles.label:
            codes = spellings.encode(roles.labels(table))
        elif len(self.sources) > 1:
            name = file_classes(self.sources)[list(self.sources).index(source)]
            codes = np.full(len(table), spellings.add(name, len(table)))
        else:
            raise InputError(
                "{source} has no label column.", "Name it with `label`.", source=table.source
            )
        truth, strangers = self._known(spellings, codes, classes)
        if strangers:
            example = ",".join(f"{label_text(s)}=CLASS" for s in strangers[:2])
            alike = key_of(strangers[0], "fold") in matcher(classes, "fold")
            raise InputError(
                "{source} has the label {strangers}, but the model knows only {classes}.",
                "Say which is which with `map={example}`.",
                source=table.source,
                strangers=listed(strangers),
                classes=listed(classes),
                example=example,
                hint=Message("Or use `case=fold`.") if alike else None,
            )
        self.idle = {old: new for old, new in self.idle.items() if old not in spellings.renamed}
        self.remarks |= dict.fromkeys(spellings.notices())
        return truth

    def samples(self, only: int | None = None) -> Iterator[Sample]:
        """Labelled rows of every file or `only` of one, in the classes and columns of the model."""
        classes = self.model.classes
        for batch in self if only is None else self._batches([self.sources[only]]):
            if batch.truth is not None and len(batch.truth):
                yield Sample(batch.X, Labels(classes, batch.truth.astype(code_type(len(classes)))))

    def absorb(self, other: "QueryFiles") -> "QueryFiles":
        """This reader, counting also what a copy of it has seen in a later file."""
        self.rows += other.rows
        self.unlabelled += other.unlabelled
        self.gaps += other.gaps
        self.counts += other.counts
        self.idle = {old: new for old, new in self.idle.items() if old in other.idle}
        self.remarks |= other.remarks
        return self

    def notes(self) -> list[Message]:
        """After reading: what was understood."""
        features = replace(self.model.schema, names=tuple(self.roles.features))
        if self.labelled:
            if not self.rows:
                raise InputError("No row has a label.", "Name the class column with `label`.")
            first = understood(
                self.sources, features, self.roles.label, self.model.classes, self.counts
            )
        else:
            first = Message(
                "{files}: {rows} rows; {size} feature(s) {features}.",
                files=names_of(self.sources),
                rows=f"{self.rows:,}",
                size=features.size,
                features=listed(features.features),
            )
        for new in self.idle.values():
            # A test file may lack a class, so only a key that also leads nowhere is surely a slip.
            if key_of(new, "fold") not in matcher(self.model.classes, "fold"):
                position(new, self.model.classes, "map")
            note = Message(
                "No row has the label {idle}, which `map` names.", idle=listed(self.idle)
            )
            self.remarks[note] = None
        return [
            first,
            *self.remarks,
            *self.notation.notes(),
            *gap_notes(self.unlabelled, self.gaps),
        ]


def read_queries(
    sources: Sequence[TableSource], model: BayesModel, selection: ColumnSelection
) -> tuple[Encoded, list[Message]]:
    """All rows to decide, in memory, and notes on what was understood."""
    files = QueryFiles(sources, model, selection)
    return Encoded.joined([batch.X for batch in files]), files.notes()


def read_test(
    sources: Sequence[TableSource], model: BayesModel, selection: ColumnSelection
) -> Dataset:
    """All labelled rows to test `model` on, in memory."""
    files = QueryFiles(sources, model, selection, labelled=True)
    batches, notes = list(files.samples()), tuple(files.notes())
    sample = Sample.joined(batches)
    return Dataset(sample.X, sample.y, files.roles.label, notes, **files.split_columns.gathered())


def typed_rows(values: Any, model: BayesModel) -> FileTable:
    """Numbers that were typed, as a table that has the model's columns."""
    points = typed_points(np.asarray(values, dtype=np.float64), model.schema.size)
    return FileTable.of(points, model.features, setting("values").text())
