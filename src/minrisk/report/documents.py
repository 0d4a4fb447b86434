"""The lab report and the decision report."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from minrisk import language
from minrisk.language import tr
from minrisk.plots import style
from minrisk.report import analysis, findings, part_tables, results, theory
from minrisk.report.blocks import (
    Blank,
    Block,
    Code,
    Document,
    Heading,
    Items,
    Paragraph,
    joined,
    percent,
    prose,
    short,
    together,
)
from minrisk.report.evidence_tables import method_name, span
from minrisk.report.flowchart import flowchart
from minrisk.report.listing import listing
from minrisk.report.tables import action_name, ordered_costs, region_table
from minrisk.report.workings import rule_blocks
from minrisk.study.run import Result


def compose(result: Result, beside: Mapping[int, str] | None = None) -> Document:
    """The report of `result`. `beside` names the full table of each part that was cut."""
    study, records = result.study, [solved.record for solved in result.parts]
    fields = {
        "course": tr("Course"),
        "name": tr("Name"),
        "student_id": tr("Student ID"),
        "group": tr("Group"),
        "teacher": tr("Teacher"),
        "date": tr("Date"),
    }
    cover = [(name, study.cover[key]) for key, name in fields.items() if study.cover.get(key)]
    notes = {
        id(result.parts[i]): [prose("The decision on every sample is in {file}.", file=file)]
        for i, file in (beside or {}).items()
    }

    def each(write: Callable[[Solved], Iterable[Block]]) -> Iterator[Block]:
        for solved in result.parts:
            if len(result.parts) > 1:
                yield Heading(solved.part.title, 2)
            for block in write(solved):
                alone = isinstance(block, Heading) and len(result.parts) == 1
                yield (
                    Heading(block.text, block.level - 1)
                    if alone and isinstance(block, Heading)
                    else block
                )

    def with_note(write: Callable[[Solved], Iterable[Block]]) -> Iterator[Block]:
        return each(lambda solved: [*notes.get(id(solved), ()), *write(solved)])

    sections: dict[str, Iterable[Block]]
    if study.kind == "decision":
        title = tr("Decision report")
        sections = {
            tr("Recommendation"): each(_recommendation),
            tr("Data, priors and losses"): each(lambda s: results.task(s.record, lab=False)),
            tr("Evidence"): with_note(_evidence),
        }
    else:
        fisher = theory.uses(records, "fisher")
        title = (
            tr("Lab report: Bayes decisions and Fisher's discriminant")
            if fisher
            else tr("Lab report: Bayes decisions")
        )
        cover = cover or [(fields[key], "_" * 14) for key in ("name", "student_id", "date")]
        prompt = tr(
            "Write your own discussion here: what you expected, what surprised you, "
            "and what you would try next."
        )
        sections = {
            tr("Aims"): theory.aims(records),
            tr("Principles"): theory.principles(records),
            tr("Tasks"): each(lambda s: results.task(s.record, lab=True)),
            tr("Flow chart"): results.pictures({"flowchart": flowchart(records)}),
            tr("Code"): each(lambda solved: [Code(listing(solved.part, solved.record))]),
            tr("Results"): with_note(results.results),
            tr("Analysis"): each(lambda solved: analysis.analysis(solved.record)),
            tr("Discussion"): [Blank(prompt)],
            tr("Conclusions"): _conclusions(records),
        }
    with style.matching(record["model"]["classes"] for record in records):
        blocks = [block for name, body in sections.items() for block in (Heading(name), *body)]
    return Document(study.title or title, cover, blocks, language.current())


def _conclusions(records: list[Record]) -> list[Block]:
    if len(records) == 1:
        return [analysis.conclusion(records[0])]
    return [Items([analysis.conclusion(record, titled=True) for record in records])]


def _recommendation(solved: Solved) -> Iterator[Block]:
    part, rule = solved.record, main_rule(solved.record)
    if not (advice := part.get("advice")):
        yield analysis.conclusion(part)
        return
    yield _advice(solved)
    if advice["fixed_action"] is None:
        yield from _in_words(part)
        if len(rule.get("regions", range(9))) < 6:
            yield region_table(rule["regions"])
    yield part_tables.cost_table(part)
    if advice["ranges"]:
        yield prose(
            "The advice holds while no other rule is more than {tolerance} cheaper. "
            "The table gives how far one prior, or the costs of errors on one class, "
            "can move before that happens.",
            tolerance=percent(advice["tolerance"]),
        )
        yield part_tables.range_table(part)


def _advice(solved: Solved) -> Paragraph:
    part, advice = solved.record, solved.record["advice"]
    model, held = part["model"], main_rule(part).get("held_out")
    cheapest, least = min(advice["always"].items(), key=lambda item: item[1])
    if advice["fixed_action"] is not None:
        text = prose(
            "Always decide {action}: with these features, no rule that was tried is cheaper.",
            action=style.class_text(action_name(cheapest)),
        )
    else:
        name = tr("Minimum risk") if "minimum_risk" in part else tr("Minimum error")
        text = prose(
            "Decide by {rule} on {features}, using {density}.",
            rule=name.lower(),
            density=results.density_name(model["density"]),
            features=joined(model["features"], 6),
        )
    if held:
        text += prose(
            "By {method}, the rule costs {cost} per item (95% interval {interval}).",
            method=method_name(held["method"]),
            cost=short(advice["cost"]),
            interval=span(held["mean_loss_interval"]),
        )
    else:
        text += prose(
            "If the densities are right, the rule costs {cost} per item.",
            cost=short(advice["cost"]),
        )
    if "minimum_risk" in part:
        text += prose(
            "The minimum-error rule costs {cost}.", cost=short(advice["minimum_error_cost"])
        )
    else:
        text += prose("No costs were given, so every error counts 1.")
    return text + prose(
        "The best single action, {action}, costs {cost}.",
        action=style.class_text(action_name(cheapest)),
        cost=short(least),
    )


def _in_words(part: Record) -> Iterator[Block]:
    rule = main_rule(part)
    if rule["threshold"] is not None and all(priors := part["model"]["priors"]):
        costs, odds = ordered_costs(rule["loss"]), rule["threshold"] * priors[0] / priors[1]
        # The rarer class is the one that people watch for.
        k = int(priors[1] < priors[0])
        yield prose(
            "Decide {action} when the probability of {label} is above {level}, and {other} "
            "otherwise.",
            action=style.class_text(action_name(min(costs, key=lambda a: costs[a][k]))),
            other=style.class_text(action_name(min(costs, key=lambda a: costs[a][1 - k]))),
            label=style.class_text(rule["classes"][k]),
            level=percent((1 if k else odds) / (1 + odds)),
        )
    elif "minimum_risk" in part:
        yield prose("For each item, take the action with the least expected cost.")
    else:
        yield prose("The rule is to decide the class with the largest posterior.")


def _evidence(solved: Solved) -> Iterator[Block]:
    part = solved.record
    for write in (findings.held_out, findings.comparison, findings.assumption):
        yield from together(write(part))
    yield prose("Written out, the rule is")
    yield from rule_blocks(main_rule(part))
    drawn = results.model_drawings(solved)
    yield from results.pictures(
        {name: ax for name, ax in drawn.items() if name in ("risks", "regions")}
    )
    yield from results.validation(solved)
    yield from results.sensitivity(solved)
    if "rows" in part:
        yield (
            part_tables.risk_table(part)
            if "minimum_risk" in part
            else part_tables.posterior_table(part)
        )
