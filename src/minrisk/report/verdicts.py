"""What `minrisk check` says."""

from collections.abc import Iterator, Sequence

from minrisk.grading.check import Marks, Verdict
from minrisk.language import tr
from minrisk.report.blocks import Table, joined
from minrisk.report.tables import by_columns, cut


def mark_blocks(marks: Marks) -> Iterator[Table | str]:
    """A table for a class, or each of one student's answers in detail."""
    if marks.of_class or any(each.verdict == "unreadable" for each in marks.answers):
        yield _class_table(marks.answers)
    else:
        for each in marks.answers:
            yield from _in_detail(each)


def _subject(verdict: Verdict) -> str:
    topics = {
        "decisions": tr("decisions"),
        "posteriors": tr("posteriors"),
        "boundaries": tr("boundaries"),
        "direction": tr("Fisher's direction"),
        None: "-",
    }
    rules = {"error": tr("minimum error"), "risk": tr("minimum risk")}
    details = [rules[verdict.rule]] if verdict.rule else []
    if (verdict.priors_number or 0) > 1:
        details.append(tr("priors no. {number}", number=verdict.priors_number))
    if (verdict.loss_number or 0) > 1:
        details.append(tr("loss no. {number}", number=verdict.loss_number))
    topic = topics[verdict.topic]
    return tr("{topic} ({rule})", topic=topic, rule=joined(details)) if details else topic


def _cause(verdict: Verdict) -> str:
    return tr("; or ").join(verdict.diagnosis[:3])


def _in_detail(verdict: Verdict) -> Iterator[Table | str]:
    """One answer, with where it differs."""
    about = {"part": verdict.part, "subject": _subject(verdict)}
    if verdict.right:
        yield tr("Right, to the digits given: {subject} of '{part}'.", **about)
        if verdict.verdict == "minimum_error_only":
            yield tr("This is not the minimum-risk answer: the study's losses give another one.")
        return
    if verdict.verdict == "too_few_digits":
        yield tr("Too few digits to judge: {subject} of '{part}'. Give three or more.", **about)
        return
    yield tr("Wrong: {subject} of '{part}'.", **about)
    rows = [[d.at or "-", d.given, d.expected] for d in verdict.differences]
    yield cut(Table(tr("Where it differs"), [tr("Position"), tr("Given"), tr("Expected")], rows))
    if verdict.diagnosis:
        yield tr("This is exactly what comes out if {cause}.", cause=_cause(verdict))
    else:
        yield tr("None of the usual mistakes gives this answer.")


def _class_table(verdicts: Sequence[Verdict]) -> Table:
    """Many answers, one a row."""
    words = {
        "right": tr("right"),
        "minimum_error_only": tr("right for minimum error, not for minimum risk"),
        "too_few_digits": tr("too few digits"),
        "wrong": tr("wrong"),
        "unreadable": tr("unreadable"),
    }
    columns: dict[str, Sequence[object]] = {
        tr("Answer"): [v.answer for v in verdicts],
        tr("Checked as"): list(map(_subject, verdicts)),
        tr("Verdict"): [words[v.verdict] for v in verdicts],
        tr("Differs at"): [joined((d.at or "-" for d in v.differences), 6) for v in verdicts],
        tr("Likely cause"): list(map(_cause, verdicts)),
    }
    right = sum(v.right for v in verdicts)
    note = tr("{right} of {total} are right.", right=right, total=len(verdicts))
    return by_columns(tr("Answers"), columns, note)
