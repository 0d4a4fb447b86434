"""Tables of one part of a study."""

import math
from collections.abc import Callable, Sequence

from minrisk.decision.loss import action_name
from minrisk.decision.regions import Region
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report.blocks import Table, cell_text, denoised, joined, prose, said, short, vector
from minrisk.report.evidence_tables import method_name
from minrisk.report.tables import (
    MOST_ROWS,
    Columns,
    by_columns,
    cut,
    in_class_order,
    names_classes,
    ordered_costs,
)
from minrisk.study.advice import MOST_FACTOR, Advice
from minrisk.study.rows import DecidedRows
from minrisk.study.run import Criterion, Result
from minrisk.study.summaries import RuleSummary


def action_text(action: str, classes: Sequence[str]) -> str:
    """An action within a sentence."""
    return class_text(action_name(action, classes))


def _rounded(value: float) -> float:
    return short(value) if value > 1e-4 or value < 0 else float(f"{value:.2g}")


def features(part: Result, decided: DecidedRows) -> Columns:
    """The values of the rows that a table lists, if they have few."""
    names, rows = part.model.features, decided.listed[:MOST_ROWS]
    # A trailing space keeps a feature from taking the name of another column.
    columns: Columns = {f"{name} ": [r.values[j] for r in rows] for j, name in enumerate(names)}
    return columns if len(names) <= 3 else {}


def _row_columns(
    part: Result,
    decided: DecidedRows,
    symbol: str,
    names: list[str],
    values: list[list[float]],
    best: Callable[[list[float]], float],
) -> Columns:
    """Each row's features, and its value for each of `names`; of many, only the `best`."""
    power = math.floor(math.log10(max(abs(value) for row in values for value in row) or 1))
    # One number of decimals lines the column up, and shows 8e-20 as the 0 that it nearly is.
    decimals = max(0, 4 - power if power >= 0 else 3 - power)
    shown = {tr("Decision"): list(map(best, values))}
    if len(names) <= 4:
        ordered = in_class_order(names, part.model.classes)
        shown = {
            action_name(name, part.model.classes): [row[names.index(name)] for row in values]
            for name in ordered
        }
    return {
        tr("Row"): [row.row for row in decided.listed[:MOST_ROWS]],
        **features(part, decided),
        **{f"{symbol}({name} | x)": [f"{v:.{decimals}f}" for v in shown[name]] for name in shown},
    }


def posterior_table(part: Result, decided: DecidedRows) -> Table:
    """Each row's posteriors and minimum-error decision."""
    rows = decided.listed[:MOST_ROWS]
    columns = _row_columns(part, decided, "P", part.model.classes, [r.posterior for r in rows], max)
    columns[tr("Decision")] = [row.minimum_error for row in rows]
    return cut(by_columns(tr("Posteriors and minimum-error decisions"), columns), decided.total)


def risk_table(part: Result, decided: DecidedRows) -> Table:
    """Each row's conditional risks and minimum-risk decision."""
    rows, flipped = decided.listed[:MOST_ROWS], {row.row for row in decided.flips}
    columns = _row_columns(part, decided, "R", part.rule.actions, [r.risk for r in rows], min)
    columns[tr("Decision")] = [
        action_name(r.minimum_risk, part.model.classes) + " *" * (r.row in flipped) for r in rows
    ]
    marked = any(row.row in flipped for row in rows)
    note = tr("* differs from the minimum-error decision.") if marked else ""
    caption = tr("Conditional risks and minimum-risk decisions")
    return cut(by_columns(caption, columns, note), decided.total)


def reach(part: Result) -> float:
    """How far from 0 the class means lie, beside which a boundary may be rounding error."""
    return max((abs(mean[0]) for mean in part.model.means or ()), default=0.0)


def boundaries(regions: Sequence[Region], reach: float) -> str:
    """Where the decision changes, on one feature."""
    return joined((denoised(region.low, reach) for region in regions[1:]), 4) or "-"


def _measures(rules: Sequence[RuleSummary], reach: float) -> Columns:
    """The columns that every one of `rules` has a value for."""
    exact = [r.exact for r in rules if r.exact and not r.held_out]
    held, tests = [r.held_out for r in rules if r.held_out], [r.test for r in rules if r.test]
    wrong, seen = all(map(names_classes, rules)), any(test.overlap for test in tests)
    tested = tr("Errors on overlapping rows") if seen else tr("Test errors")
    found: Columns = {
        tr("Boundaries"): [boundaries(r.regions, reach) for r in rules if r.regions],
        tr("Error rate"): [each.error for each in exact if wrong],
        tr("Bayes risk"): [each.risk for each in exact],
        tr("Held-out error rate"): [_rounded(each.error) for each in held if wrong],
        tr("Mean loss"): [_rounded(each.mean_loss) for each in held if not tests],
        tested: [f"{test.errors} / {test.rows}" for test in tests if wrong],
    }
    return {name: values for name, values in found.items() if len(values) == len(rules)}


def rule_table(part: Result) -> Table:
    """Minimum error beside minimum risk."""
    rules = [part.minimum_error, part.rule]
    columns: Columns = {tr("Rule"): [tr("Minimum error"), tr("Minimum risk")]}
    if all(rule.threshold is not None for rule in rules):
        columns[tr("Threshold on l(x)")] = [rule.threshold for rule in rules]
    risks = (tr("Bayes risk"), tr("Mean loss"))
    measures = _measures(rules, reach(part))
    columns |= {name: values for name, values in measures.items() if name not in risks}
    if advice := part.leading_advice:
        columns[tr("Mean loss")] = [advice.minimum_error_cost, advice.cost]
    note = tr("Both mean losses are under the same loss table.") if advice else ""
    if advice and part.evidence:
        note = (
            said(note) + prose("They come from {method}.", method=method_name(part.evidence.method))
        ).text
    return by_columns(tr("The two rules compared"), columns, note)


def _loss_name(rule: RuleSummary) -> str:
    """A loss table in a few characters: its rows of costs."""
    if not rule.loss_number:
        return "0-1"
    rows = list(ordered_costs(rule.loss).values())
    if len(rows) * len(rows[0]) > 9:
        return f"#{rule.loss_number}"
    return "[" + "; ".join(" ".join(map(cell_text, row)) for row in rows) + "]"


def variant_table(rules: Sequence[RuleSummary], reach: float) -> Table:
    """Every pair of priors and loss."""
    columns, priors = Columns(), [tuple(rule.priors or ()) for rule in rules]
    if len(set(priors)) > 1:
        columns[tr("Prior")] = [vector(map(_rounded, each)) for each in priors]
    if any(rule.loss_number for rule in rules):
        columns[tr("Loss table")] = list(map(_loss_name, rules))
    columns |= _measures(rules, reach)
    if rules[0].counts:
        columns[tr("Decided")] = [
            " / ".join(str(r.counts[a]) for a in in_class_order(r.actions, r.classes))
            for r in rules
            if r.counts
        ]
    note = prose(
        "Classes are in the order {classes}; a loss table has one row per decision.",
        classes=joined(rules[0].classes),
    ).text
    return cut(by_columns(tr("Other priors and losses"), columns, note))


def criteria_table(criteria: dict[str, Criterion], classes: list[str], reach: float) -> Table:
    """The rules that need no priors."""
    names = {"neyman_pearson": "Neyman-Pearson", "minimax": tr("Minimax")}
    columns: Columns = {tr("Rule"): [names[name] for name in criteria]}
    if cuts := [boundaries(rule.regions, reach) for rule in criteria.values() if rule.regions]:
        columns[tr("Boundaries")] = cuts
    for k, label in enumerate(classes[:4]):
        name = prose("Errors in {label}", label=label).text
        columns[name] = [rule.class_errors[k] for rule in criteria.values()]
        if held := [r.held_out_errors[k] for r in criteria.values() if r.held_out_errors]:
            columns[prose("Held-out errors in {label}", label=label).text] = held
    return by_columns(tr("Rules that need no priors"), columns)


def cost_table(part: Result, advice: Advice) -> Table:
    """The cost per item of each option."""
    costs = [(tr("Minimum risk"), advice.cost)] if part.minimum_risk else []
    costs.append((tr("Minimum error"), advice.minimum_error_cost))
    for action, cost in sorted(advice.always.items(), key=lambda item: item[1]):
        name = action_name(action, part.model.classes)
        costs.append((prose("Always decide {action}", action=name).text, cost))
    rows = [[name, _rounded(cost)] for name, cost in costs]
    caption = tr("Cost per item")
    if part.evidence:
        caption = tr("Cost per item ({method})", method=method_name(part.evidence.method))
    return cut(Table(caption, [tr("Rule"), tr("Mean loss")], rows), most=6)


def range_table(advice: Advice) -> Table:
    """How far each class's prior and costs can move."""

    def between(ends: list[float]) -> str:
        return tr("{low} to {high}", low=f"{ends[0]:.3g}", high=f"{ends[1]:.3g}")

    ranges = advice.ranges
    columns: Columns = {
        tr("Class"): [r.class_ for r in ranges],
        tr("Prior"): [_rounded(r.prior) for r in ranges],
        tr("Prior may range over"): [between(r.prior_range) for r in ranges],
        tr("Or its costs be multiplied by"): [between(r.cost_factor_range) for r in ranges],
    }
    capped = any({1 / MOST_FACTOR, MOST_FACTOR} & set(r.cost_factor_range) for r in ranges)
    note = tr("The search stops at a factor of {most:g} either way.", most=MOST_FACTOR)
    return by_columns(tr("How far the advice holds"), columns, note if capped else "")
