"""Each command's result, for the terminal."""

from collections.abc import Iterator, Sequence

from minrisk.evaluation.priors import PriorEstimate
from minrisk.language import tr
from minrisk.report import evidence_tables, tables
from minrisk.report.blocks import Heading, Table
from minrisk.report.density_tables import density_tables
from minrisk.report.working_tables import working_tables
from minrisk.study.estimates import DensitySummary
from minrisk.study.run import Result, StudyResult
from minrisk.study.summaries import (
    Assessment,
    Decisions,
    FisherSummary,
    ModelAndRule,
    ModelSummary,
    RocSummary,
)


def blocks_of(result: object) -> Iterator[Heading | Table | str]:
    """What is printed for the result of a command."""
    match result:
        case ModelSummary():
            if result.record:
                yield evidence_tables.headline(result.record, result.classes)
            yield tables.class_table(result)
            yield from working_tables(result.working)
        case FisherSummary():
            yield from (tables.class_table(result), *tables.fisher_tables(result))
        case Assessment():
            yield from _assessment(result)
        case DensitySummary():
            yield from density_tables(result)
        case RocSummary():
            yield evidence_tables.roc_table(result)
        case PriorEstimate():
            yield evidence_tables.prior_table(result)
        case ModelAndRule(model, rule):
            if model.record:
                yield evidence_tables.headline(model.record, model.classes)
            yield from (tables.class_table(model), *working_tables(model.working))
            yield tables.loss_table(rule.loss)
            yield _rule_text(rule.text)
            if rule.regions:
                yield tables.region_table(rule.regions, rule.classes)
            if rule.exact and not model.record:
                yield tables.exact_table(rule.exact, fitted=model.counts is not None)
            if model.counts and not model.record:
                yield tr("For this rule's cost on held-out rows, run 'minrisk evaluate'.")
        case StudyResult():
            for part in result.parts:
                yield from _part(part)
        case Decisions():
            yield from working_tables(result.working)
            if rows := result.rows:  # Otherwise they went out as they were decided.
                cells = [list(row.values()) for row in rows]
                yield tables.cut(Table(tr("Decisions"), list(rows[0]), cells), most=200)
        case _:
            from minrisk.grading.sheets import Marks  # Only the checker should wait for this.
            from minrisk.report.verdicts import mark_blocks

            if not isinstance(result, Marks):
                raise TypeError(result)
            yield from mark_blocks(result)


def _rule_text(lines: Sequence[str]) -> str:
    """The rule; of one with a line for each of many classes, the first lines and the last."""
    if (more := len(lines) - tables.MOST_ROWS) <= 0:
        return "\n".join(lines)
    note = tr("... and {more:,} more lines; model.rule() gives them all.", more=more)
    return "\n".join([*lines[: tables.MOST_ROWS - 1], note, lines[-1]])


def _assessment(found: Assessment) -> Iterator[Table | str]:
    if found.comparison:
        yield evidence_tables.ranking_table(found.comparison)
    if found.evaluation:
        yield evidence_tables.headline(found.evaluation, found.evaluation.classes)
        yield evidence_tables.confusion_table(found.evaluation)
        yield evidence_tables.measure_table(found.evaluation)
        if found.evaluation.calibration:
            yield evidence_tables.reliability_table(found.evaluation.calibration)
    if found.splits:
        yield evidence_tables.splits_table(found.splits)
    if found.fixed_action:
        yield evidence_tables.fixed_action_text(found.fixed_action, found.fixed_action.classes)
    if found.tests:
        yield evidence_tables.file_table(found.tests)
    if found.assumption:
        yield "\n".join(check.advice.text() for check in found.assumption[:12])


def _part(part: Result) -> Iterator[Heading | Table | str]:
    """The tables that the lab asks for, and the conclusion."""
    # These load the figures' names for classes, and with them matplotlib.
    from minrisk.report import part_tables
    from minrisk.report.analysis import conclusion

    yield Heading(part.title)
    if part.fisher and part.problem.only_fisher:
        yield from blocks_of(part.fisher)
    else:
        yield from (tables.class_table(part.model), *working_tables(part.model.working))
        if part.rows:
            yield part_tables.posterior_table(part, part.rows)
    if rule := part.minimum_risk:
        yield tables.loss_table(rule.loss)
        if part.rows:
            yield part_tables.risk_table(part, part.rows)
        yield _rule_text(rule.text)
        yield part_tables.rule_table(part)
    if part.rule.held_out:
        yield evidence_tables.confusion_table(part.rule.held_out)
    if part.comparison:
        yield evidence_tables.ranking_table(part.comparison, errors=tables.names_classes(part.rule))
    if part.tests:
        yield evidence_tables.file_table(part.tests)
    yield conclusion(part).text
