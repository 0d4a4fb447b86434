"""Write a study's report, with the full tables beside it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from minrisk.files import write_bytes
from minrisk.io.tables.decisions import beside, decision_columns
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError
from minrisk.report.blocks import Document
from minrisk.report.documents import compose
from minrisk.report.formats import format_of, render
from minrisk.report.tables import MOST_ROWS
from minrisk.report.word import was_edited
from minrisk.study.problem import Problem, Study
from minrisk.study.run import StudyResult


def full_tables(study: Study, report: Path) -> dict[int, Path]:
    """Where the decisions of each part go that has too many rows for the page."""
    sizes = (0 if part.rows is None else len(part.rows) for part in study.parts)
    long = [i for i, size in enumerate(sizes) if size > MOST_ROWS]
    name = f"{report.stem}-decisions"
    return {i: report.with_name(f"{name}-{i + 1}.csv" if long[1:] else f"{name}.csv") for i in long}


def _decisions(problem: Problem) -> pl.DataFrame:
    """The features, posteriors, risks and decision of every row."""
    model, X = problem.model, problem.rows
    assert X is not None
    decided = decision_columns(model.scores(X), model.policy(problem.loss))
    if not model.source.measured:
        return decided
    given = pl.DataFrame(X.cells(), list(model.features), orient="row", infer_schema_length=None)
    return beside(given, decided)


def write_reports(result: StudyResult, paths: Sequence[Path]) -> tuple[Document, list[Path]]:
    """Write the report to each path; return its content and every file written."""
    formats, tables = (
        [format_of(path) for path in paths],
        full_tables(study := result.study, paths[0]),
    )
    for path, format in zip(paths, formats, strict=True):
        if format == "docx" and path.is_file() and was_edited(path):
            raise InputError(
                "{path} has been saved by another program, and may hold your own writing.",
                "Choose another place with `output`, or remove the file.",
                path=path,
            )
    document = compose(result, {i: path.name for i, path in tables.items()})
    with ThreadPoolExecutor() as pool:  # Each format waits on a process of its own.
        contents = list(pool.map(render, [document] * len(paths), formats))
    for path, content in zip(paths, contents, strict=True):
        write_bytes(path, content)
    for i, path in tables.items():
        write_table(_decisions(study.parts[i]), path)
    return document, [*paths, *tables.values()]
