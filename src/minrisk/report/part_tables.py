"""Tables of one part of a study."""

from collections.abc import Sequence

from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, joined, prose, vector
from minrisk.report.tables import (
    MOST_ROWS,
    action_name,
    by_columns,
    cut,
    in_class_order,
    names_classes,
    ordered_costs,
)
from minrisk.study.advice import MOST_FACTOR

Columns = dict[str, Sequence[object]]


def _rounded(value: float) -> float:
    return float(f"{value:.4g}") if value > 1e-4 or value < 0 else float(f"{value:.2g}")


def _first_columns(part: Record, rows: list[Record]) -> Columns:
    columns: Columns = {tr("Row"): [row["row"] for row in rows]}
    if len(features := part["model"]["features"]) <= 3:
        # A trailing space keeps a feature from taking the name of another column.
        columns |= {
            f"{name} ": [row["values"][j] for row in rows] for j, name in enumerate(features)
        }
    return columns


def _per_name(rows: list[Record], key: str, rule: Record, best: str) -> Columns:
    """One column per class or action; if there are many, only that of the decision."""
    symbol, names = ("R", rule["actions"]) if key == "risk" else ("P", rule["classes"])
    if len(names) > 4:
        return {
            f"{symbol}({tr('Decision')} | x)": [
                _rounded(row[key][names.index(row[best])]) for row in rows
            ]
        }
    return {
        f"{symbol}({action_name(name)} | x)": [
            _rounded(row[key][names.index(name)]) for row in rows
        ]
        for name in in_class_order(names, rule["classes"])
    }


def posterior_table(part: Record) -> Table:
    """Each row's posteriors and minimum-error decision."""
    rows = part["rows"]["listed"][:MOST_ROWS]
    columns = _first_columns(part, rows) | _per_name(
        rows, "posterior", part["minimum_error"], "minimum_error"
    )
    columns[tr("Decision")] = [row["minimum_error"] for row in rows]
    return cut(
        by_columns(tr("Posteriors and minimum-error decisions"), columns), part["rows"]["total"]
    )


def risk_table(part: Record) -> Table:
    """Each row's conditional risks and minimum-risk decision."""
    rows = part["rows"]["listed"][:MOST_ROWS]
    flipped = {row["row"] for row in part["rows"]["flips"]}
    columns = _first_columns(part, rows) | _per_name(
        rows, "risk", part["minimum_risk"], "minimum_risk"
    )
    columns[tr("Decision")] = [
        action_name(row["minimum_risk"]) + " *" * (row["row"] in flipped) for row in rows
    ]
    marked = any(row["row"] in flipped for row in rows)
    note = tr("* differs from the minimum-error decision.") if marked else ""
    return cut(
        by_columns(tr("Conditional risks and minimum-risk decisions"), columns, note),
        part["rows"]["total"],
    )


def boundaries(rule: Record) -> str:
    """Where the decision changes, on one feature."""
    return joined((region["low"] for region in rule["regions"][1:]), 4) or "-"


def _measures(rules: Sequence[Record]) -> Columns:
    """The columns that every one of `rules` has a value for."""
    found = {
        tr("Boundaries"): [boundaries(r) for r in rules if "regions" in r],
        tr("Error rate"): [
            r["exact"]["error"] for r in rules if "exact" in r and "held_out" not in r
        ],
        tr("Bayes risk"): [
            r["exact"]["risk"] for r in rules if "exact" in r and "held_out" not in r
        ],
        tr("Held-out error rate"): [
            _rounded(r["held_out"]["error"]) for r in rules if "held_out" in r
        ],
        tr("Mean loss"): [
            _rounded(r["held_out"]["mean_loss"])
            for r in rules
            if "held_out" in r and "test" not in r
        ],
        tr("Test errors"): [
            f"{r['test']['errors']} / {r['test']['rows']}" for r in rules if "test" in r
        ],
    }
    if not all(names_classes(rule) for rule in rules if "actions" in rule):
        for name in (tr("Error rate"), tr("Held-out error rate"), tr("Test errors")):
            del found[name]
    return {name: values for name, values in found.items() if len(values) == len(rules)}


def rule_table(part: Record) -> Table:
    """Minimum error beside minimum risk."""
    rules = [part["minimum_error"], part["minimum_risk"]]
    columns: Columns = {tr("Rule"): [tr("Minimum error"), tr("Minimum risk")]}
    if all(rule["threshold"] is not None for rule in rules):
        columns[tr("Threshold on l(x)")] = [rule["threshold"] for rule in rules]
    risks = (tr("Bayes risk"), tr("Mean loss"))
    columns |= {name: values for name, values in _measures(rules).items() if name not in risks}
    if advice := part.get("advice"):
        columns[tr("Mean loss")] = [advice["minimum_error_cost"], advice["cost"]]
    note = tr("Both mean losses are under the same loss table.") if advice else ""
    return by_columns(tr("The two rules compared"), columns, note)


def loss_name(rule: Record) -> str:
    """A loss table in a few characters: its rows of costs."""
    if not rule["loss_number"]:
        return "0-1"
    rows = list(ordered_costs(rule["loss"]).values())
    if len(rows) * len(rows[0]) > 9:
        return f"#{rule['loss_number']}"
    return "[" + "; ".join(" ".join(map(cell_text, row)) for row in rows) + "]"


def variant_table(part: Record) -> Table:
    """Every pair of priors and loss."""
    rules, columns = part["variants"], Columns()
    if len({tuple(rule["priors"]) for rule in rules}) > 1:
        columns[tr("Prior")] = [vector(map(_rounded, rule["priors"])) for rule in rules]
    if any(rule["loss_number"] for rule in rules):
        columns[tr("Loss table")] = list(map(loss_name, rules))
    columns |= _measures(rules)
    if "counts" in rules[0]:
        columns[tr("Decided")] = [
            " / ".join(str(r["counts"][a]) for a in in_class_order(r["actions"], r["classes"]))
            for r in rules
        ]
    note = prose(
        "Classes are in the order {classes}; a loss table has one row per decision.",
        classes=joined(part["model"]["classes"]),
    ).text
    return cut(by_columns(tr("Other priors and losses"), columns, note))


def criteria_table(part: Record) -> Table:
    """The rules that need no priors."""
    names = {"neyman_pearson": "Neyman-Pearson", "minimax": tr("Minimax")}
    rules = list(part["criteria"].values())
    columns: Columns = {tr("Rule"): [names[name] for name in part["criteria"]], **_measures(rules)}
    for k, label in enumerate(part["model"]["classes"][:4]):
        columns[prose("Errors in {label}", label=label).text] = [
            rule["class_errors"][k] for rule in rules
        ]
    return by_columns(tr("Rules that need no priors"), columns)


def cost_table(part: Record) -> Table:
    """The cost per item of each option."""
    advice = part["advice"]
    costs = [(tr("Minimum risk"), advice["cost"])] if "minimum_risk" in part else []
    costs.append((tr("Minimum error"), advice["minimum_error_cost"]))
    for action, cost in sorted(advice["always"].items(), key=lambda item: item[1]):
        costs.append((prose("Always decide {action}", action=action_name(action)).text, cost))
    rows = [[name, _rounded(cost)] for name, cost in costs]
    return cut(Table(tr("Cost per item"), [tr("Rule"), tr("Mean loss")], rows), most=6)


def range_table(part: Record) -> Table:
    """How far each class's prior and costs can move."""

    def between(ends: list[float]) -> str:
        return tr("{low} to {high}", low=f"{ends[0]:.3g}", high=f"{ends[1]:.3g}")

    ranges = part["advice"]["ranges"]
    columns: Columns = {
        tr("Class"): [r["class"] for r in ranges],
        tr("Prior"): [_rounded(r["prior"]) for r in ranges],
        tr("Prior may range over"): [between(r["prior_range"]) for r in ranges],
        tr("Or its costs be multiplied by"): [between(r["cost_factor_range"]) for r in ranges],
    }
    capped = any({1 / MOST_FACTOR, MOST_FACTOR} & set(r["cost_factor_range"]) for r in ranges)
    note = tr("The search stops at a factor of {most:g} either way.", most=MOST_FACTOR)
    return by_columns(tr("How far the advice holds"), columns, note if capped else "")
