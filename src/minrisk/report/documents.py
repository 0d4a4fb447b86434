"""The lab report and the decision report."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from minrisk import language
from minrisk.language import tr
from minrisk.plots import style
from minrisk.report import analysis, part_tables, results, theory
from minrisk.report.analysis import action_text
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
    together,
)
from minrisk.report.evidence_tables import method_name, span
from minrisk.report.flowchart import flowchart
from minrisk.report.listing import listing
from minrisk.report.tables import ordered_costs, region_table
from minrisk.report.workings import rule_blocks
from minrisk.study.advice import Advice
from minrisk.study.run import Result, StudyResult


def compose(result: StudyResult, beside: Mapping[int, str] | None = None) -> Document:
    """The report of `result`. `beside` names the full table of each part that was cut."""
    study, parts = result.study, result.parts
    fields = {
        "course": tr("Course"),
        "name": tr("Name"),
        "student_id": tr("Student ID"),
        "group": tr("Group"),
        "teacher": tr("Teacher"),
        "date": tr("Date"),
    }
    cover = [(name, study.cover[key]) for key, name in fields.items() if study.cover.get(key)]

    def each(
        write: Callable[[Result], Iterable[Block]], files: Mapping[int, str] | None = None
    ) -> Iterator[Block]:
        for i, part in enumerate(parts):
            if len(parts) > 1:
                yield Heading(part.title, 2)
            if files and i in files:
                yield prose("The decision on every sample is in {file}.", file=files[i])
            for block in write(part):
                if isinstance(block, Heading) and len(parts) == 1:
                    yield Heading(block.text, block.level - 1)
                else:
                    yield block

    sections: dict[str, Iterable[Block]]
    if study.kind == "decision":
        title = tr("Decision report")
        sections = {
            tr("Recommendation"): each(_recommendation),
            tr("Data, priors and losses"): each(results.task),
            tr("Evidence"): each(_evidence, beside),
        }
    else:
        title = tr("Lab report: Bayes decisions")
        if any(part.fisher for part in parts):
            title = tr("Lab report: Bayes decisions and Fisher's discriminant")
        cover = cover or [(fields[key], "_" * 14) for key in ("name", "student_id", "date")]
        outcomes = [analysis.conclusion(part, titled=len(parts) > 1) for part in parts]
        prompt = tr(
            "Write your own discussion here: what you expected, what surprised you, "
            "and what you would try next."
        )
        sections = {
            tr("Aims"): theory.aims(parts),
            tr("Principles"): theory.principles(parts),
            tr("Tasks"): each(lambda part: results.task(part, lab=True)),
            tr("Flow chart"): results.pictures({"flowchart": flowchart(parts)}),
            tr("Code"): each(lambda part: [Code(listing(part))]),
            tr("Results"): each(results.results, beside),
            tr("Analysis"): each(analysis.analysis),
            tr("Discussion"): [Blank(prompt)],
            tr("Conclusions"): [Items(outcomes)] if len(parts) > 1 else outcomes,
        }
    with style.matching(part.model.classes for part in parts):
        blocks = [block for name, body in sections.items() for block in (Heading(name), *body)]
    return Document(study.title or title, cover, blocks, language.current())


def _recommendation(part: Result) -> Iterator[Block]:
    if not (advice := part.advice):
        yield analysis.conclusion(part)
        return
    yield _advice(part, advice)
    if advice.fixed_action is None:
        yield from _in_words(part)
        if (regions := part.rule.regions) and len(regions) < 6:
            yield region_table(regions)
    yield part_tables.cost_table(part, advice)
    if advice.ranges:
        yield prose(
            "The advice holds while no other rule is more than {tolerance} cheaper. "
            "The table gives how far one prior, or the costs of errors on one class, "
            "can move before that happens.",
            tolerance=percent(advice.tolerance),
        )
        yield part_tables.range_table(advice)


def _advice(part: Result, advice: Advice) -> Paragraph:
    model, held = part.model, part.rule.held_out
    cheapest, least = min(advice.always.items(), key=lambda item: item[1])
    if advice.fixed_action is not None:
        text = prose(
            "Always decide {action}: with these features, no rule that was tried is cheaper.",
            action=action_text(cheapest),
        )
    else:
        name = tr("Minimum risk") if part.minimum_risk else tr("Minimum error")
        text = prose(
            "Decide by {rule} on {features}, using {density}.",
            rule=name.lower(),
            density=results.density_name(model.density),
            features=joined(model.features, 6),
        )
    if held:
        text += prose(
            "By {method}, the rule costs {cost} per item (95% interval {interval}).",
            method=method_name(held.method),
            cost=advice.cost,
            interval=span(held.mean_loss_interval),
        )
    else:
        text += prose(
            "If the densities are right, the rule costs {cost} per item.", cost=advice.cost
        )
    if part.minimum_risk:
        text += prose("The minimum-error rule costs {cost}.", cost=advice.minimum_error_cost)
    else:
        text += prose("No costs were given, so every error counts 1.")
    return text + prose(
        "The best single action, {action}, costs {cost}.", action=action_text(cheapest), cost=least
    )


def _in_words(part: Result) -> Iterator[Block]:
    rule = part.rule
    if rule.threshold is not None and all(priors := part.model.priors):
        costs, odds = ordered_costs(rule.loss), rule.threshold * priors[0] / priors[1]
        # The rarer class is the one that people watch for.
        k = int(priors[1] < priors[0])
        yield prose(
            "Decide {action} when the probability of {label} is above {level}, and {other} "
            "otherwise.",
            action=action_text(min(costs, key=lambda a: costs[a][k])),
            other=action_text(min(costs, key=lambda a: costs[a][1 - k])),
            label=style.class_text(rule.classes[k]),
            level=percent((1 if k else odds) / (1 + odds)),
        )
    elif part.minimum_risk:
        yield prose("For each item, take the action with the least expected cost.")
    else:
        yield prose("The rule is to decide the class with the largest posterior.")


def _evidence(part: Result) -> Iterator[Block]:
    for write in (analysis.held_out, analysis.comparison, analysis.assumption):
        yield from together(write(part))
    yield prose("Written out, the rule is")
    yield from rule_blocks(part.rule.latex)
    drawn = results.model_drawings(part)
    yield from results.pictures(
        {name: drawn[name] for name in ("risks", "regions") if name in drawn}
    )
    yield from results.validation(part)
    yield from results.sensitivity(part)
    if part.rows:
        table = part_tables.risk_table if part.minimum_risk else part_tables.posterior_table
        yield table(part, part.rows)
