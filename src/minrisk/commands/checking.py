"""The command that marks answers: `check`."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from minrisk import language
from minrisk.files import PathLike
from minrisk.grading.answer_file import parse_answers, read_answers
from minrisk.grading.answers import Answer, Objective, Topic
from minrisk.grading.check import Marks, Verdict, judge
from minrisk.inputs.values import whole
from minrisk.io.study_file import read_study_keys
from minrisk.io.tables.chunks import decode
from minrisk.lab.templates import LABS, bundled_study
from minrisk.language import Language, tr
from minrisk.messages import InputError, one_of, setting
from minrisk.progress import tell
from minrisk.study.loading import load_study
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
    lang: Language | None = None,
) -> Marks:
    """Check a program's answers, and name the mistake behind a wrong one.

    Parameters
    ----------
    study : path
        A study file, or a lab by its name in `init`.
    *answers, decisions, posteriors, boundaries, direction : str or path
        Values as the program printed them, a file, or "-" for standard input. The headings or
        the shape of `answers` tell what they answer.
    rule : "error" or "risk", optional
        By default either is accepted.
    part : int, optional
        Counted from 1. By default whichever part fits.
    lang : "en" or "zh", optional
        By default the study's.

    Returns
    -------
    Marks
    """
    if rule is not None:
        one_of(rule, get_args(Objective), "rule")
    typed = zip(get_args(Topic), (decisions, posteriors, boundaries, direction), strict=True)
    given = [(str(text), topic) for topic, text in typed if text is not None]
    given += [(str(answer), None) for answer in answers]
    if not given:
        raise InputError(
            "There is nothing to check.",
            "Give an answer: a file, `decisions`, `posteriors`, `boundaries` or `direction`.",
        )
    path = Path(study)
    keys = None if str(study) in LABS and not path.is_file() else read_study_keys(path)
    lang = lang or (keys.language if keys else None) or language.current()
    with language.using(lang):
        parts = (
            load_study(keys, path.parent.joinpath, str(path)) if keys else bundled_study(str(study))
        ).parts
        parts = parts if part is None else [parts[whole(part, "part", 1, len(parts)) - 1]]
        if rule == "risk" and not any(each.losses for each in parts):
            raise InputError("`rule=risk` needs a loss, and the study has none.", "Add one to it.")
        return Marks(list(_verdicts(parts, given, rule)), lang, of_class=len(answers) > 1)


def _verdicts(
    parts: Sequence[Problem], given: Sequence[tuple[str, Topic | None]], rule: Objective | None
) -> Iterator[Verdict]:
    def give_up(name: str, error: InputError, alone: bool) -> Verdict:
        if alone:
            raise error
        tell(error.message)  # One unreadable answer should not stop the marking of a class.
        return Verdict.unreadable(name)

    for text, topic in given:
        try:
            answers = _answers(text, topic)
        except InputError as error:
            yield give_up(text, error, len(given) == 1)
            continue
        for answer in answers:
            try:
                yield judge(parts, answer, rule)
            except InputError as error:
                yield give_up(answer.name, error, len(given) == len(answers) == 1)


def _answers(text: str, topic: Topic | None) -> list[Answer]:
    if text == "-":
        return parse_answers("stdin", decode(sys.stdin.buffer.read(), "stdin"), topic)
    # Path.exists raises on text that is too long for a name.
    if os.path.exists(text) or re.search(r"\.[a-z]{3,7}$", text):  # noqa: PTH110
        return read_answers(Path(text), topic)
    return parse_answers(setting(topic).text() if topic else tr("The answer"), text, topic)
