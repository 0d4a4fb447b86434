"""Labelled files of any size, a batch at a time, read here or by a cluster's workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, islice
from typing import Any, TypeVar, cast

from minrisk.commands.scheduler import Client, each_task, not_distributable, shared_paths
from minrisk.decision.model import BayesModel
from minrisk.files import PathLike
from minrisk.inputs.labels import Labels, code_type
from minrisk.inputs.matrix import Encoded, Schema, StackedColumns
from minrisk.inputs.passes import Passes, Remote, Reread, add_up, added
from minrisk.inputs.sample import PlacedRows, Sample
from minrisk.io.tables.datasets import SettledColumns, TrainingFiles, recoded
from minrisk.io.tables.queries import QueryFiles
from minrisk.io.tables.roles import ColumnSelection
from minrisk.methods.base import MomentMethod
from minrisk.methods.batches import batch_statistics, gathered
from minrisk.methods.statistics import ClassStatistics
from minrisk.progress import tell

T = TypeVar("T")


@dataclass(frozen=True)
class FileRows:
    """The rows of files that have been read once, in their final classes and columns.

    `read` gives those of every file, or of one. With a `client`, `sizes` has the number of
    rows in each.
    """

    read: Callable[[int | None], Iterator[Sample]]
    client: Client
    sizes: Sequence[int]

    def __iter__(self) -> Iterator[Sample]:
        return self.read(None)

    def placed(self) -> Passes[PlacedRows]:
        """Further passes over the batches."""
        if self.client:
            return Remote(self._on_cluster, lambda work: work(PlacedRows(next(iter(self)))))
        return Reread(partial(_placed, self, 0))

    def samples(self) -> Passes[Sample]:
        """`placed`, where it does not matter where a batch stands."""
        return self.placed().map(lambda batch: batch.sample)

    def _on_cluster(self, work: Callable[[PlacedRows], T]) -> T:
        read, starts = self.read, [0, *accumulate(self.sizes)]

        def of_file(i: int) -> T | None:
            return reduce(added, map(work, _placed(read(i), starts[i])), None)

        return cast(T, reduce(added, each_task(self.client, of_file, len(self.sizes))))


def _placed(samples: Iterable[Sample], start: int) -> Iterator[PlacedRows]:
    for sample in samples:
        yield PlacedRows(sample, start)
        start += len(sample)


def scan_training(
    paths: Sequence[PathLike],
    selection: ColumnSelection,
    method: MomentMethod,
    client: Client = None,
) -> tuple[ClassStatistics, SettledColumns, FileRows] | None:
    """Add up labelled files, and say what they hold; None if they need all their rows at once."""
    if selection.needs_all_rows:
        if client:
            raise not_distributable()
        return None
    files = TrainingFiles(shared_paths(paths) if client else paths, selection)
    work, sizes = partial(batch_statistics, method), list[int]()
    if client:
        # The first rows settle each column's role, and the sketch's units, for all workers.
        first = add_up(work, islice(_coded(files), 1))
        task, total, files = partial(_of_file, files.fresh(), work, first), None, files.fresh()
        for seen, part in each_task(client, task, len(paths)):
            codes = files.absorb(seen)
            total = added(total, part and part.renamed(*codes, _coded_schema(files)))
            sizes.append(int(seen.labels.counts.sum()))
    else:
        total = add_up(work, _coded(files))
    settled = files.finish()
    tell(*settled.notes)
    rows = FileRows(partial(_settled, files, settled), client, sizes)
    if total and _layout(settled.schema) == _layout(total.schema):
        texts = {
            j: [values[place] for place in files.categories[j].settled()[1]]
            for j, values in settled.schema.categories.items()
        }
        total = total.renamed([settled.classes[k] for k in settled.places], texts, settled.schema)
    else:
        total = None  # Only now is a column known to copy the label, or to have no categories.
    return gathered(method, rows.samples(), total), settled, rows


def _layout(schema: Schema) -> tuple[int, list[int]]:
    return schema.size, schema.numeric


def _coded_schema(files: TrainingFiles) -> Schema:
    codes = {j: tuple[Any, ...](range(len(s.seen))) for j, s in files.categories.items()}
    return Schema(len(files.roles.features), tuple(files.roles.features), codes)


def _coded(files: TrainingFiles, only: int | None = None) -> Iterator[Sample]:
    """Batches whose classes and categories are codes, as those are named only at the end."""
    for batch in files.batches(only):
        yield Sample.of(
            Encoded(StackedColumns(batch.columns), _coded_schema(files)),
            Labels(tuple(range(len(files.labels.seen))), batch.codes),
        )


def _of_file(
    files: TrainingFiles, work: Callable[[Sample, Any], T], first: T, number: int
) -> tuple[TrainingFiles, T | None]:
    return (files := deepcopy(files)), add_up(work, _coded(files, number), first)


def _settled(files: TrainingFiles, settled: SettledColumns, only: int | None) -> Iterator[Sample]:
    """The rows again. A reader that has seen them all gives each the code that it had."""
    classes = settled.places.astype(code_type(len(settled.classes)))
    places = {j: spellings.settled()[1] for j, spellings in files.categories.items()}
    reader = deepcopy(files, {id(files.head): files.head})  # All but the rows that it keeps.
    for batch in reader.batches(only):
        columns = [recoded(batch.columns[j], places.get(j)) for j in settled.kept]
        X = Encoded(StackedColumns(columns), settled.schema)
        yield Sample(X, Labels(settled.classes, classes[batch.codes]))


def scan_test(
    paths: Sequence[PathLike],
    selection: ColumnSelection,
    model: BayesModel,
    work: Callable[[Sample], T],
    client: Client = None,
) -> tuple[T, FileRows]:
    """Add up `work` over labelled files in the terms of `model`, and say what they hold."""
    files = QueryFiles(shared_paths(paths) if client else paths, model, selection, labelled=True)

    def of_files(only: int | None) -> tuple[T | None, QueryFiles]:
        own = copy(files)
        return reduce(added, map(work, own.samples(only)), None), own

    parts = each_task(client, of_files, len(paths)) if client else [of_files(None)]
    totals, readers = zip(*parts, strict=True)
    sizes = [reader.rows for reader in readers]
    tell(*reduce(QueryFiles.absorb, readers).notes())
    return reduce(added, totals), FileRows(lambda i: copy(files).samples(i), client, sizes)
