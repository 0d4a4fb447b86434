"""Write a study's report, with the full tables beside it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from minrisk.decision.model import BayesModel
from minrisk.files import write_bytes
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError
from minrisk.report.blocks import Document
from minrisk.report.documents import compose
from minrisk.report.formats import format_of, render
from minrisk.report.tables import MOST_ROWS
from minrisk.report.word import was_edited
from minrisk.study.problem import Problem, Study
from minrisk.study.run import Result


def full_tables(study: Study, report: Path) -> dict[int, Path]:
    """Where the decisions of each part go that has too many rows for the page."""
    long = [
        i
        for i, part in enumerate(study.parts)
        if part.rows is not None and len(part.rows) > MOST_ROWS
    ]
    return {
        i: report.with_name(f"{report.stem}-decisions{f'-{i + 1}' * (len(long) > 1)}.csv")
        for i in long
    }


def decisions_of(part: Problem) -> pl.DataFrame:
    """The features, posteriors, risks and decision of every row."""
    model, X = part.model, part.rows
    assert isinstance(model, BayesModel)
    assert X is not None
    columns = [
        pl.Series(name, values, nan_to_null=True)
        for name, values in zip(model.features, X.array().T, strict=True)
    ]
    for j, names in model.schema.categories.items():
        columns[j] = pl.Series(columns[j].name, names).gather(columns[j].cast(pl.UInt32))
    return with_decisions(pl.DataFrame(columns), model, part.loss, X)


def write_reports(result: Result, paths: Sequence[Path]) -> tuple[Document, list[Path]]:
    """Write the report to each path; return its content and every file written."""
    formats, tables = [format_of(path) for path in paths], full_tables(result.study, paths[0])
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
        write_table(decisions_of(result.parts[i].part), path)
    return document, [*paths, *tables.values()]
