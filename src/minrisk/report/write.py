"""Write a study's report, with the full tables beside it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import CalledProcessError

import polars as pl

from minrisk.files import real, seal, write_bytes
from minrisk.io.tables.decisions import beside, decision_columns, decision_frames, written_rows
from minrisk.io.tables.labelled import selection_of
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError
from minrisk.report.blocks import Document
from minrisk.report.documents import compose
from minrisk.report.formats import format_of, render
from minrisk.report.tables import MOST_ROWS
from minrisk.report.word import was_edited
from minrisk.study.problem import Origin, Problem, Study
from minrisk.study.run import StudyResult


def full_tables(study: Study, report: Path) -> dict[int, Path]:
    """Where the decisions of each part go that has too many rows for the page."""
    sizes = (0 if part.rows is None else len(part.rows) for part in study.parts)
    long = [i for i, size in enumerate(sizes) if size > MOST_ROWS]
    name = f"{report.stem}-decisions"
    return {i: report.with_name(f"{name}-{i + 1}.csv" if long[1:] else f"{name}.csv") for i in long}


def _decisions(problem: Problem, locate: Callable[[str], Path]) -> Iterable[pl.DataFrame]:
    """Every row as its file has it, or as it was typed, with its decision."""
    model, X, origin = problem.model, problem.rows, problem.origins.get("rows", Origin())
    files = list(map(locate, origin.files))
    if files and all(file.is_file() or str(file) == "-" for file in files):  # Not a spent pipe.
        rows = written_rows(files, model, selection_of(**origin.keywords))
        return decision_frames(model, problem.loss, rows)
    assert X is not None
    decided = decision_columns(model.scores(X), model.policy(problem.loss))
    if not model.source.measured:
        return [decided]
    given = pl.DataFrame(X.cells(), list(model.features), orient="row", infer_schema_length=None)
    return [beside(given, decided)]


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


def write_reports(
    result: StudyResult,
    paths: Sequence[Path],
    tables: Mapping[int, Path],
    locate: Callable[[str], Path] = Path,
    *,
    code: str = "python",
    diagnosed: bool = False,
) -> Document:
    """Write the report to each path, and the decisions of the parts in `tables` beside it."""
    for path in paths:
        if format_of(path) == "docx" and real(path).is_file() and was_edited(real(path)):
            raise InputError(
                "{path} has been saved by another program, and may hold your own writing.",
                "Choose another place with `output`, or remove the file.",
                path=path,
            )
    names = {i: path.name for i, path in tables.items()}
    document = compose(result, names, code=code, diagnosed=diagnosed)
    with ThreadPoolExecutor() as pool:  # Each format waits on a process of its own.
        contents = list(pool.map(_rendered, [document] * len(paths), paths))
    for path, content in zip(paths, contents, strict=True):
        write_bytes(path, content)
    for i, path in tables.items():
        write_table(_decisions(result.study.parts[i], locate), path)
        seal(path)
    return document
