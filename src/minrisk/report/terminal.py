"""A part's main results, for the terminal."""

from collections.abc import Iterator

from minrisk.report import analysis, part_tables, tables
from minrisk.report.blocks import Heading, Table
from minrisk.report.evidence_tables import confusion_table


def summary(part: Record) -> Iterator[Heading | Table | str]:
    """The tables that the lab asks for, and the conclusion."""
    yield Heading(part["title"])
    rule = main_rule(part)
    if part["model"]["density"] == "fisher":
        yield from tables.fisher_tables(part["fisher"])
    else:
        yield tables.class_table(part["model"])
        if "rows" in part:
            yield part_tables.posterior_table(part)
    if "minimum_risk" in part:
        yield tables.loss_table(rule["loss"])
        if "rows" in part:
            yield part_tables.risk_table(part)
        yield "\n".join(rule["text"])
        yield part_tables.rule_table(part)
    if "held_out" in rule:
        yield confusion_table(rule["held_out"])
    yield analysis.conclusion(part).text
