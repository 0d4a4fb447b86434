"""Write a study's report, with the full tables beside it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import CalledProcessError

import polars as pl

from minrisk.files import real, seal, write_bytes
from minrisk.inputs.matrix import Encoded
from minrisk.io.tables.decisions import (
    beside,
    decided_batches,
    decision_columns,
    reason_columns,
    written_rows,
)
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.report.blocks import Document
from minrisk.report.documents import compose
from minrisk.report.formats import format_of, render
from minrisk.report.tables import MOST_ROWS
from minrisk.study.costs import Costs
from minrisk.study.problem import Origin, Study
from minrisk.study.run import Result, StudyResult


def full_tables(study: Study, report: Path) -> dict[int, Path]:
    """Where each part's decisions go, if the page cannot hold them or they are a list to act on."""
    long = [
        i
        for i, part in enumerate(study.parts)
        if part.rows is not None and (len(part.rows) > MOST_ROWS or part.explain or part.limits)
    ]
    name = f"{report.stem}-decisions"
    return {i: report.with_name(f"{name}-{i + 1}.csv" if long[1:] else f"{name}.csv") for i in long}


def _decisions(part: Result, locate: Callable[[str], Path]) -> Iterable[pl.DataFrame]:
    """Every row as its file has it, or as it was typed, with its decision."""
    problem, allocated = part.problem, part.allocation.chosen if part.allocation else None
    model, X, origin = problem.model, problem.rows, problem.origins.get("rows", Origin())
    files, policy = list(map(locate, origin.files)), model.policy(problem.loss)

    def why(X: Encoded, chosen: Array) -> list[pl.Series]:
        return reason_columns(model, policy, X, chosen) if problem.explain else []

    if files and all(file.is_file() or str(file) == "-" for file in files):  # Not a spent pipe.
        selection = Costs(problem.loss).reading(selection_of(**origin.keywords))
        rows, extras = written_rows(files, model, selection), [lambda batch, a: why(batch.X, a)]
        return (b.written for b in decided_batches(model, problem.loss, rows, extras, allocated))
    assert X is not None
    scores = model.scores(X)
    chosen = scores.choose(policy) if allocated is None else allocated
    decided = decision_columns(scores, policy, chosen).hstack(why(X, chosen))
    if not model.source.measured:
        return [decided]
    given = pl.DataFrame(X.cells(), list(model.features), orient="row", infer_schema_length=None)
    return [beside(given.with_columns(map(pl.Series, X.amounts, X.amounts.values())), decided)]


def _rendered(document: Document, path: Path) -> bytes:
    try:
        return render(document, format_of(path))
    except CalledProcessError as error:  # As when the disk of temporary files is full.
        raise InputError(
            "Cannot write {path}: {reason}.",
            "Check that the disk has room.",
            path=path,
            reason=error.stderr.decode(errors="replace").strip() or error,
        ) from error


def _was_edited(path: Path) -> bool:
    from minrisk.report.word import was_edited  # Only Word files should wait for python-docx.

    return was_edited(path)


def write_reports(
    result: StudyResult,
    paths: Sequence[Path],
    tables: Mapping[int, Path],
    locate: Callable[[str], Path] = Path,
) -> Document:
    """Write the report to each path, and the decisions of the parts in `tables` beside it."""
    for path in paths:
        if format_of(path) == "docx" and real(path).is_file() and _was_edited(real(path)):
            raise InputError(
                "{path} has been saved by another program, and may hold your own writing.",
                "Choose another place with `output`, or remove the file.",
                path=path,
            )
    names = {i: path.name for i, path in tables.items()}
    document = compose(result, names)
    with ThreadPoolExecutor() as pool:  # Each format waits on a process of its own.
        contents = list(pool.map(_rendered, [document] * len(paths), paths))
    for path, content in zip(paths, contents, strict=True):
        write_bytes(path, content)
    for i, path in tables.items():
        write_table(_decisions(result.parts[i], locate), path)
        seal(path)
    return document
