"""What `minrisk check` says."""

from collections.abc import Iterator, Sequence

from minrisk.grading.check import Verdict
from minrisk.grading.headings import Objective, Topic
from minrisk.grading.questions import SUBJECTS
from minrisk.grading.sheets import Marks, QuestionMark, Sheet
from minrisk.language import tr
from minrisk.report.blocks import Table, joined
from minrisk.report.tables import by_columns, cut


def mark_blocks(marks: Marks) -> Iterator[Table | str]:
    """A table for a class, or each of one student's answers in detail."""
    on_sheets = sum(len(sheet.answers) for sheet in marks.sheets) if marks.of_class else 0
    for verdict in marks.answers[: len(marks.answers) - on_sheets]:
        yield from _in_detail(verdict)
    if marks.of_class:
        yield class_table(marks.sheets)
    elif marks.sheets:
        yield from _summary(marks.sheets[0])


def _named(topic: Topic | None, rule: Objective | None, *details: str) -> str:
    topics = {
        "decisions": tr("decisions"),
        "posteriors": tr("posteriors"),
        "boundaries": tr("boundaries"),
        "direction": tr("Fisher's direction"),
        "risks": tr("conditional risks"),
        "error_rate": tr("error rate"),
        "bayes_risk": tr("Bayes risk"),
        "counts": tr("counts of decisions"),
        None: "-",
    }
    rules = {"error": tr("minimum error"), "risk": tr("minimum risk")}
    if rule:
        details = (rules[rule], *details)
    name = tr("Fisher's threshold") if (topic, rule) == ("boundaries", None) else topics[topic]
    return tr("{topic} ({rule})", topic=name, rule=joined(details)) if details else name


def _subject(verdict: Verdict) -> str:
    # Several answers are of these kinds, one for each class or action.
    details = (
        [verdict.heading] if verdict.heading and verdict.topic in ("posteriors", "risks") else []
    )
    if (verdict.priors_number or 0) > 1:
        details.append(tr("priors no. {number}", number=verdict.priors_number))
    if (verdict.loss_number or 0) > 1:
        details.append(tr("loss no. {number}", number=verdict.loss_number))
    return _named(verdict.topic, verdict.rule, *details)


def _other_threshold(verdict: Verdict) -> str:
    rules = {
        "midpoint": tr("the midpoint of the projected means, which leaves the priors out"),
        "weighted": tr("the mean of all projections, which leaves the priors out"),
        "bayes": tr("the midpoint corrected for the priors"),
        "gaussian": tr("the crossing of two Gaussians fitted to the projections"),
    }
    return tr(
        "This is the {name} rule: {rule}. The study's own rule gives {expected}.",
        name=verdict.threshold,
        rule=rules[str(verdict.threshold)],
        expected=verdict.differences[0].expected,
    )


def _cause(verdict: Verdict) -> str:
    return tr("; or ").join(verdict.diagnosis[:3])


def _in_detail(verdict: Verdict) -> Iterator[Table | str]:
    """One answer, with where it differs."""
    about = {"part": verdict.part, "subject": _subject(verdict)}
    if verdict.verdict == "unreadable":
        yield tr("{name} cannot be read.", name=verdict.answer)
        return
    if verdict.threshold:
        if verdict.right:
            yield tr("Right by another rule: {subject} of '{part}'.", **about)
        else:
            yield tr("Wrong: {subject} of '{part}'.", **about)
        yield _other_threshold(verdict)
        return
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


def _word(mark: QuestionMark) -> str:
    return {"right": tr("right"), "wrong": tr("wrong"), "unanswered": tr("unanswered")}[mark.mark]


def _summary(sheet: Sheet) -> Iterator[Table | str]:
    """One student's questions, and what was left out of the marking."""
    if sheet.unchecked:
        yield "\n  ".join([tr("These numbers were not checked:"), *sheet.unchecked])
    if marks := sheet.questions:
        columns: dict[str, Sequence[object]] = {
            tr("Part"): [mark.part for mark in marks],
            tr("Question"): [_named(*SUBJECTS[mark.question]) for mark in marks],
            tr("Verdict"): list(map(_word, marks)),
        }
        note = tr(
            "Questions answered: {answered} of {total}. Right: {right}.",
            answered=sum(mark.mark != "unanswered" for mark in marks),
            total=len(marks),
            right=sum(mark.mark == "right" for mark in marks),
        )
        yield by_columns(tr("Questions"), columns, note)
    yield tr("The sheet passes.") if sheet.passed else tr("The sheet does not pass.")


def _remark(verdict: Verdict) -> str:
    """Why an answer is not simply right."""
    if verdict.verdict == "unreadable":
        return tr("unreadable")
    if verdict.verdict == "too_few_digits":
        why = tr("too few digits")
    elif verdict.threshold:
        why = _other_threshold(verdict)
    else:
        places = joined((d.at or "-" for d in verdict.differences), 6)
        why = tr("differs at {places}", places=places)
        why = tr("{topic} ({rule})", topic=why, rule=_cause(verdict)) if verdict.diagnosis else why
    return tr("{subject}: {why}", subject=_subject(verdict), why=why)


def class_table(sheets: Sequence[Sheet]) -> Table:
    """One row for each student."""
    columns: dict[str, Sequence[object]] = {
        tr("Student"): [sheet.student for sheet in sheets],
        tr("Mark out of 100"): [sheet.score for sheet in sheets],
        tr("Passes"): [tr("yes") if sheet.passed else tr("no") for sheet in sheets],
    }
    words = [{(mark.part, mark.question): _word(mark) for mark in s.questions} for s in sheets]
    asked = dict.fromkeys(key for each in words for key in each)
    several = len({part for part, _ in asked}) > 1
    for part, question in asked:
        name = _named(*SUBJECTS[question])
        name = tr("{subject}: {why}", subject=part, why=name) if several else name
        columns[name] = [each.get((part, question)) for each in words]
    columns[tr("Remarks")] = [
        " | ".join(_remark(v) for v in sheet.answers if v.verdict != "right") for sheet in sheets
    ]
    columns[tr("Not checked")] = [" | ".join(sheet.unchecked) for sheet in sheets]
    passed = sum(sheet.passed for sheet in sheets)
    note = tr("Sheets that pass: {passed} of {total}.", passed=passed, total=len(sheets))
    return by_columns(tr("Marks"), columns, note)
