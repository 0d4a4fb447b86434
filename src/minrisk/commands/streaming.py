"""Class statistics of files of any size, a batch at a time, here or on a cluster."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from pathlib import Path

from minrisk.files import PathLike
from minrisk.inputs.labels import MAX_CLASSES, Labels, code_type
from minrisk.inputs.matrix import Encoded, Schema, StackedColumns
from minrisk.inputs.sample import Sample
from minrisk.io.tables.datasets import SettledColumns, TrainingFiles
from minrisk.io.tables.roles import ColumnSelection
from minrisk.messages import InputError, needs_extra, setting
from minrisk.methods.base import MomentMethod
from minrisk.methods.gaussians import NAIVE_SEARCH_WIDTH
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics.blocks import serial


def added_up(
    samples: Iterable[Sample], method: MomentMethod, earlier: ClassStatistics | None = None
) -> ClassStatistics | None:
    """The statistics of all batches; None if there are none, or all rows are needed at once."""
    total = None
    for sample in samples:
        # Full moments, where they are cheap, leave EM room for gaps in a later batch.
        d = sample.schema.size
        kind = "full" if d <= NAIVE_SEARCH_WIDTH else method.moment_kind(MAX_CLASSES, d)
        if (
            sample.schema.categories
            or (part := ClassStatistics.of(sample, kind)).moments.kind != kind
        ):
            return None
        part = part.sketched(sample, earlier or total)
        total = total + part if total else part
    return total


def _coded(files: TrainingFiles, only: int | None = None) -> Iterator[Sample]:
    """Batches whose classes are the labels' codes, as those are named only at the end."""
    for batch in files.batches(only):
        schema = Schema(
            len(batch.columns), tuple(files.roles.features), dict.fromkeys(files.categories, ())
        )
        yield Sample.of(
            Encoded(StackedColumns(batch.columns), schema),
            Labels(tuple(range(len(files.labels.seen))), batch.codes),
        )


def file_statistics(
    paths: Sequence[PathLike],
    selection: ColumnSelection,
    method: MomentMethod,
    scheduler: str | None = None,
) -> tuple[ClassStatistics, SettledColumns] | None:
    """One pass over labelled files; None if they need all their rows at once."""
    if selection.group or selection.time:
        return None
    if scheduler:
        files, total = _on_cluster(paths, selection, method, scheduler)
    else:
        total = added_up(_coded(files := TrainingFiles(paths, selection)), method)
    if total is None:
        return None
    settled = files.finish()
    if settled.schema.size < total.schema.size:  # Only now is a copy of the label known.
        kept = replace(selection, features=settled.schema.features, label=settled.label)
        again = file_statistics(paths, kept, method, scheduler)
        return again and (again[0], settled)
    total = replace(total, schema=settled.schema)
    return total.renamed([settled.classes[place] for place in settled.places]), settled


def _on_worker(
    files: TrainingFiles, method: MomentMethod, number: int, first: ClassStatistics | None
) -> tuple[TrainingFiles, ClassStatistics | None]:
    with serial():
        total = added_up(_coded(files := files.fresh(), number), method, first)
    if files.categories or files.gaps:
        raise InputError(
            "Text columns and missing values cannot be distributed.",
            "Leave those columns out with `ignore`, or leave `scheduler` out.",
        )
    return files, total


def _on_cluster(
    paths: Sequence[PathLike], selection: ColumnSelection, method: MomentMethod, address: str
) -> tuple[TrainingFiles, ClassStatistics | None]:
    """One task per file. The workers must see the same paths."""
    try:
        from distributed import Client
    except ImportError:
        raise needs_extra(setting("scheduler"), "dask") from None
    if not all(Path(path).is_file() for path in paths):
        raise InputError(
            "With `scheduler`, every input must be a file that the workers can read.",
            "Check the paths.",
        )
    files = TrainingFiles([Path(path).absolute() for path in paths], selection)
    # The first rows settle each column's role, and the sketch's units, for all workers.
    first = added_up(islice(_coded(files, 0), 1), method)
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            "No Dask scheduler answers at {address} ({error}).",
            "Check the address.",
            address=address,
            error=str(error),
        ) from None
    files = files.fresh()
    with client:
        results = client.gather(
            [
                client.submit(partial(_on_worker, files, method, i, first), pure=False)
                for i in range(len(paths))
            ]
        )
    renamed = [(files.absorb(seen), total) for seen, total in results]
    parts = [total.renamed(codes) for codes, total in renamed if total]
    return files, reduce(operator.add, parts) if parts else None


def settled_samples(
    paths: Sequence[PathLike], selection: ColumnSelection, settled: SettledColumns
) -> Iterator[Sample]:
    """The rows again, in the classes and columns that a first pass settled."""
    places = settled.places.astype(code_type(len(settled.classes)))
    for batch in TrainingFiles(paths, selection).batches():
        X = Encoded(StackedColumns([batch.columns[j] for j in settled.kept]), settled.schema)
        yield Sample(X, Labels(settled.classes, places[batch.codes]))
