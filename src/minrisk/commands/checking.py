"""The command that marks answers: `check`."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import polars as pl

from minrisk import language
from minrisk.commands.arguments import protect_inputs, wrote
from minrisk.files import PathLike, real
from minrisk.grading.answer_file import SUFFIXES, chosen, parse_answers, read_answers
from minrisk.grading.answers import Answer
from minrisk.grading.check import Verdict, judge
from minrisk.grading.headings import Objective, Topic
from minrisk.grading.questions import questions_of
from minrisk.grading.sheets import Marks, Sheet, mark_sheet, scored
from minrisk.inputs.values import whole
from minrisk.io.study_file import no_part, read_study_keys
from minrisk.io.tables.chunks import decode
from minrisk.io.tables.writing import check_format, write_table
from minrisk.lab.templates import LABS, bundled_study
from minrisk.language import Language, tr
from minrisk.messages import InputError, one_of, setting
from minrisk.progress import tell
from minrisk.report.verdicts import class_table
from minrisk.study.loading import load_study, named_files
from minrisk.study.problem import Problem


def check(
    study: PathLike,
    *answers: PathLike,
    decisions: PathLike | None = None,
    posteriors: PathLike | None = None,
    boundaries: PathLike | None = None,
    direction: PathLike | None = None,
    rule: Objective | None = None,
    part: int | None = None,
    output: PathLike | None = None,
    lang: Language | None = None,
) -> Marks:
    """Check a program's answers, and name the mistake behind a wrong one.

    Parameters
    ----------
    study : path
        A study file, or a lab by its name in `init`.
    *answers : str or path
        Each student's sheet: a file, "-" for standard input, or a folder of sheets. Typed values
        are judged alone.
    decisions, posteriors, boundaries, direction : str or path
        One answer to judge alone: values as the program printed them, a file, or "-".
    rule : "error" or "risk", optional
        Of the answers that name none. By default either is accepted.
    part : int, optional
        Counted from 1. By default whichever part fits.
    output : path, optional
        Saves a row of marks for each student.
    lang : "en" or "zh", optional
        By default the study's.

    Returns
    -------
    Marks
    """
    if rule is not None:
        one_of(rule, get_args(Objective), "rule")
    typed: dict[Topic, PathLike | None] = {
        "decisions": decisions,
        "posteriors": posteriors,
        "boundaries": boundaries,
        "direction": direction,
    }
    single: list[tuple[str, Topic | None]] = [
        (str(text), topic) for topic, text in typed.items() if text is not None
    ]
    single += [(str(answer), None) for answer in answers if not _is_file(str(answer))]
    paths = [Path(answer) for answer in answers if _is_file(str(answer))]
    students = _students(paths)
    if not single and not students:
        raise InputError(
            "There is nothing to check.",
            "Give an answer: a file, `decisions`, `posteriors`, `boundaries` or `direction`.",
        )
    path = Path(study)
    keys = None if str(study) in LABS and not path.is_file() else read_study_keys(path)
    if output is not None:
        data = map(path.parent.joinpath, named_files(keys) if keys else ())
        _check_output(output, paths, students, [path, *data, *typed.values()])
    lang = lang or (keys.language if keys else None) or language.current()
    with language.using(lang):
        parts = (
            load_study(keys, path.parent.joinpath, str(path)) if keys else bundled_study(str(study))
        ).parts
        if not parts:
            raise no_part(study)
        parts = parts if part is None else [parts[whole(part, "part", 1, len(parts)) - 1]]
        if rule == "risk" and not any(each.losses for each in parts):
            raise InputError("`rule=risk` needs a loss, and the study has none.", "Add one to it.")
        questions_of(parts)  # A fault of the study is not to be laid on a student.
        of_class = len(paths) > 1 or any(map(Path.is_dir, paths))
        alone = len(single) + len(paths) == 1 and not of_class
        verdicts = [v for text, topic in single for v in _verdicts(parts, text, topic, rule, alone)]
        sheets = [_sheet(parts, name, files, rule, alone) for name, files in students.items()]
        if output is not None:
            table = class_table(sheets)
            cells = pl.DataFrame(table.rows, table.header, orient="row", infer_schema_length=None)
            write_table(cells, output)
            wrote(output)
    passed = all(v.right for v in verdicts) and all(sheet.passed for sheet in sheets)
    verdicts += [verdict for sheet in sheets for verdict in sheet.answers]
    return Marks(passed, verdicts, sheets, lang, of_class)


def _is_file(text: str) -> bool:
    # Path.exists raises on text that is too long for a name.
    named = text == "-" or re.search(r"\.[a-z]{3,7}$|[a-z]/$", text)
    return bool(named) or os.path.exists(text)  # noqa: PTH110


def _visible(paths: Iterator[Path]) -> list[Path]:
    """Without what systems and office programs leave in a folder."""
    litter = r"(\.|~\$|__MACOSX$|Thumbs\.db$|desktop\.ini$)"
    return sorted(path for path in paths if not re.match(litter, path.name, re.I))


def _students(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """The files of each student. In a folder, each file or folder is one."""
    entries = []
    for path in paths:
        if not (inside := _visible(path.iterdir()) if path.is_dir() else [path]):
            raise InputError("{path} is empty.", "Put one sheet in it for each student.", path=path)
        entries += inside
    names = {entry: entry.name if entry.is_dir() else entry.stem for entry in entries}
    uses = Counter(names.values())
    return {
        name if uses[name] == 1 else str(entry): (
            [f for f in _visible(entry.rglob("*")) if f.is_file() and f.suffix.lower() in SUFFIXES]
            if entry.is_dir()
            else [entry]
        )
        for entry, name in names.items()
    }


def _check_output(
    output: PathLike, paths: Sequence[Path], students: dict[str, list[Path]], inputs: list[object]
) -> None:
    check_format(output)
    if not students:
        raise InputError("`output` saves the marks of sheets.", "Name their files, or a folder.")
    protect_inputs([output], [*inputs, *(file for files in students.values() for file in files)])
    if any(real(path) in real(output).parents for path in paths):
        raise InputError(
            "{output} would be taken for a student's sheet next time.",
            "Save it outside the folder of answers.",
            output=output,
        )


def _given_up(name: str, error: InputError, alone: bool) -> Verdict:
    if alone:
        raise error
    tell(error.message)  # One unreadable answer should not stop the marking of a class.
    return Verdict.unreadable(name)


def _verdicts(
    parts: Sequence[Problem], text: str, topic: Topic | None, rule: Objective | None, alone: bool
) -> list[Verdict]:
    name = text if _is_file(text) else setting(topic).text() if topic else tr("The answer")
    try:
        found = _read(Path(text), parts) if _is_file(text) else parse_answers(name, text, parts)
        return [judge(parts, answer, rule) for answer in chosen(name, found, topic)]
    except InputError as error:
        return [_given_up(name, error, alone)]


def _sheet(
    parts: Sequence[Problem], name: str, files: Sequence[Path], rule: Objective | None, alone: bool
) -> Sheet:
    found: list[Answer] = []
    for file in files:
        try:
            found += _read(file, parts)
        except InputError as error:
            verdict = _given_up(name, error, alone)
            if len(files) == 1:
                return scored(parts, name, [verdict], rule)
    try:
        return mark_sheet(parts, name, found, rule)
    except InputError as error:
        return scored(parts, name, [_given_up(name, error, alone)], rule)


def _read(path: Path, parts: Sequence[Problem]) -> list[Answer]:
    if str(path) == "-":
        return parse_answers("stdin", decode(sys.stdin.buffer.read(), "stdin"), parts)
    return read_answers(path, parts)
