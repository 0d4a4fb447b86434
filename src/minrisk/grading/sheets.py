"""Mark all that one student handed in against the study's questions."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from minrisk.grading.answer_file import chosen
from minrisk.grading.answers import Answer
from minrisk.grading.check import Verdict, judge
from minrisk.grading.headings import Objective
from minrisk.grading.questions import Question, questions_of
from minrisk.grading.readings import Reading
from minrisk.io.study_file import QuestionName
from minrisk.language import Language
from minrisk.messages import InputError
from minrisk.results import hidden
from minrisk.study.problem import Problem


@dataclass(frozen=True)
class QuestionMark:
    part: str
    question: QuestionName
    mark: Literal["right", "wrong", "unanswered"]


@dataclass(frozen=True)
class Sheet:
    """One student's marks. The `score` is the percentage of right `questions`, if there are any."""

    student: str
    passed: bool
    score: float | None
    questions: Sequence[QuestionMark]
    answers: Sequence[Verdict]
    unchecked: Sequence[str]


@dataclass(frozen=True)
class Marks:
    """A verdict on each of the `answers`, and the `sheets` of those that came in files."""

    passed: bool
    answers: Sequence[Verdict]
    sheets: Sequence[Sheet]
    language: Language = hidden("en")
    of_class: bool = hidden(False)


def mark_sheet(
    parts: Sequence[Problem], student: str, found: Sequence[Answer], rule: Objective | None
) -> Sheet:
    """Mark the values that were `found`. With a `rule`, the other's questions may be left out."""
    questions, judged = questions_of(parts), dict[int, Verdict]()

    def awaited(reading: Reading) -> bool:
        return any(q.takes(reading) and not _answers_to(q, judged.values()) for q in questions)

    # A 2 shows how the student counts, which a row of ones leaves open.
    decisions = [answer for answer in found if answer.topic == "decisions"]
    from_one = {len(answer.cells) for answer in decisions if "2" in answer.cells}
    if len(decisions) == 1:  # Any counts are of these decisions.
        counted = decisions[0].rule
        found = [replace(a, rule=a.rule or counted) if a.topic == "counts" else a for a in found]
    # An answer that names its rule claims its question first.
    for i, answer in sorted(enumerate(found), key=lambda pair: pair[1].rule is None):
        if answer.topic or answer.heading in ("", "ans"):
            with suppress(InputError):  # What fits nothing is listed below.
                coded = replace(answer, from_one=len(answer.cells) in from_one)
                verdict = judge(parts, coded, rule, awaited)
                # Values without a heading may be anything, so they count only if they are right.
                if answer.topic or verdict.right:
                    judged[i] = verdict
    if not judged:
        answers = chosen(found[0].name if found else student, found, None)
        verdicts = [judge(parts, answer, rule, awaited) for answer in answers]
        return scored(parts, student, verdicts, rule)
    unchecked = [_line(a) for i, a in enumerate(found) if i not in judged and _has_numbers(a)]
    return scored(parts, student, [judged[i] for i in sorted(judged)], rule, unchecked)


def scored(
    parts: Sequence[Problem],
    student: str,
    verdicts: Sequence[Verdict],
    rule: Objective | None,
    unchecked: Sequence[str] = (),
) -> Sheet:
    """The sheet of these verdicts."""
    # The questions say what is missing, so no warning is needed.
    verdicts = [
        replace(v, verdict="right") if v.verdict == "minimum_error_only" else v for v in verdicts
    ]
    marks = []
    for question in questions_of(parts):
        title, name = question.part.title, question.name
        if given := _answers_to(question, verdicts):
            right = all(verdict.right for verdict in given)
            marks.append(QuestionMark(title, name, "right" if right else "wrong"))
        elif rule is None or question.rule in (None, rule) or not question.part.losses:
            marks.append(QuestionMark(title, name, "unanswered"))
    count = sum(each.mark == "right" for each in marks)
    passed = count == len(marks) and all(verdict.right for verdict in verdicts)
    score = round(100 * count / len(marks), 1) if marks else None
    return Sheet(student, passed, score, marks, verdicts, unchecked)


def _answers_to(question: Question, verdicts: Iterable[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if question.takes(verdict.reading)]


def _has_numbers(answer: Answer) -> bool:
    return bool(answer.topic) or any(map(str.isdigit, "".join(answer.cells) or answer.heading))


def _line(answer: Answer) -> str:
    count = len(answer.cells)
    values = " ".join(answer.cells[:4]) + f" ... ({count})" * (count > 4)
    return ": ".join(filter(None, [answer.heading, values]))
