"""The files that a visitor can take away."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import tomli_w

from minrisk import language
from minrisk.explore.given import Given
from minrisk.explore.opening import short_names
from minrisk.explore.state import State
from minrisk.inputs.labels import texts
from minrisk.io.study_file import VERSION, LossKeys, StudyKeys
from minrisk.io.tables.decisions import decision_frames
from minrisk.io.tables.writing import csv_chunks
from minrisk.language import tr
from minrisk.storage import dumps
from minrisk.study.loading import named_files
from minrisk.study.run import run

Maker = Callable[[State], bytes]

_EXPORTS = {"py": "Python", "m": "MATLAB", "c": "C", "sql": "SQL", "xlsx": "Excel"}


def offered(state: State) -> Iterator[tuple[str, str, Maker]]:
    """The title, name and maker of each file that this work has."""
    if state.given.model is None:
        yield tr("Report (Word)"), "report.docx", partial(report_file, format="docx")
        yield tr("Report (HTML)"), "report.html", partial(report_file, format="html")
        if named_files(StudyKeys(VERSION, state.given.keys)):
            yield tr("Study with its data"), "study.zip", study_archive
        else:
            yield tr("Study file"), "study.toml", lambda state: _toml(_settled(state))
    if state.problem.model.source.measured:
        if state.frame.rows.total:
            yield tr("Decisions"), "decisions.csv", decisions_file
        yield tr("Model"), "model.json", lambda state: dumps(state.model)
        for suffix, target in _EXPORTS.items():
            title, name = tr("The rule in {target}", target=target), f"rule.{suffix}"
            yield title, name, partial(_exported, name=name)


def _exported(state: State, name: str) -> bytes:
    with TemporaryDirectory() as folder:
        state.model.export(path := Path(folder, name))
        return path.read_bytes()


def _settled(state: State) -> Given:
    """What was given, with the stakes among its keys."""
    stakes, names = state.stakes, state.names
    named = replace(stakes, actions=stakes.actions and tuple(texts(stakes.actions)))
    return state.given.with_keys(
        priors=stakes.named_priors(names),
        loss=LossKeys(decide=named.loss(names).to_dict()),
        positive=None if stakes.positive is None else names[stakes.positive],
    )


def _toml(given: Given) -> bytes:
    study = StudyKeys(VERSION, [given.keys], language=language.current())
    return tomli_w.dumps(msgspec.to_builtins(study), multiline_strings=True).encode()


def study_archive(state: State) -> bytes:
    """The study file, and beside it every file that it names."""
    given, buffer = _settled(state), io.BytesIO()
    names = list(dict.fromkeys(named_files(StudyKeys(VERSION, given.keys))))
    short = dict(zip(names, short_names(names), strict=True))
    for key in ("data", "test", "rows"):
        if isinstance(value := getattr(given.keys, key), str):
            given = given.with_keys(**{key: short.get(value, value)})
        elif value and key != "rows":
            given = given.with_keys(**{key: [short.get(name, name) for name in value]})
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        archive.writestr("study.toml", _toml(given))
        for name in names:
            archive.writestr(short[name], given.files[name])
    return buffer.getvalue()


def decisions_file(state: State) -> bytes:
    """The input's rows with their decisions, as CSV."""
    rows = state.given.queries(state.problem)
    assert rows is not None
    return "".join(csv_chunks(decision_frames(state.model, None, rows))).encode("utf-8-sig")


def report_file(state: State, format: str) -> bytes:
    """The lab report of this work."""
    from minrisk.report.documents import compose
    from minrisk.report.formats import render

    return render(compose(run(_settled(state).study())), format)
