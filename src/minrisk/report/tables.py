"""Tables of models, rules and Fisher's discriminant."""

import math
from collections.abc import Iterable, Mapping, Sequence

from minrisk.decision.loss import REJECT
from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, vector

MOST_ROWS = 40
MOST_COLUMNS = 6


def cut(table: Table, total: int | None = None, most: int = MOST_ROWS) -> Table:
    """The first rows of a long table, with a note that says so."""
    total = len(table.rows) if total is None else total
    if total <= most:
        return table
    note = tr("The first {shown} of {total} rows are shown.", shown=most, total=f"{total:,}")
    return Table(table.caption, table.header, table.rows[:most], f"{table.note} {note}".strip())


def action_name(action: str) -> str:
    """An action as it is shown."""
    return tr("reject") if action == REJECT else action


def names_classes(rule: Record) -> bool:
    """Whether a rule can be wrong. Actions such as "scrap" only cost more or less."""
    return set(rule["classes"]) <= set(rule["actions"])


def in_class_order(actions: Iterable[str], classes: Sequence[str]) -> list[str]:
    """Actions that name a class come in the classes' order, so right decisions lie diagonally."""
    places = {label: k for k, label in enumerate(classes)}
    return sorted(actions, key=lambda action: places.get(action, len(places)))


def ordered_costs(loss: Record) -> dict[str, list[float]]:
    """Each action's costs, in class order."""
    rows = loss["decide"]
    truths = list(next(iter(rows.values())))
    return {action: list(rows[action].values()) for action in in_class_order(rows, truths)}


def covariance_table(model: Record) -> Table:
    """Each class's covariance matrix, one under another."""
    rows = [
        [label if j == 0 else "", name, *row]
        for label, cov in zip(model["classes"], model["covariances"], strict=True)
        for j, (name, row) in enumerate(zip(model["features"], cov, strict=True))
    ]
    return cut(Table(tr("Covariance matrices"), [tr("Class"), "", *model["features"]], rows))


def class_table(model: Record) -> Table:
    """Each class's count, prior and parameters."""
    columns = {tr("Class"): model["classes"]}
    if "counts" in model:
        columns[tr("Rows")] = model["counts"]
    columns[tr("Prior")] = model["priors"]
    one = len(model["features"]) == 1
    # A categorical column has no mean.
    means = [[value for value in mean if not math.isnan(value)] for mean in model.get("means", ())]
    if any(means):
        columns[tr("Mean")] = [mean[0] if len(mean) == 1 else vector(mean) for mean in means]
    if one and "covariances" in model:
        columns[tr("Variance")] = [cov[0][0] for cov in model["covariances"]]
    return cut(by_columns(tr("Classes"), columns))


def by_columns(caption: str, columns: Mapping[str, Sequence[object]], note: str = "") -> Table:
    """A table from its columns."""
    return Table(caption, list(columns), list(zip(*columns.values(), strict=False)), note)


def labelled_matrix(
    caption: str,
    corner: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: Sequence[Sequence[object]],
    most: int = 2 * MOST_COLUMNS,
) -> Table:
    """A matrix with named rows and columns; a large one shows its top left corner."""
    body = [[name, *row[:most]] for name, row in zip(rows[:most], values, strict=False)]
    large = max(len(rows), len(columns)) > most
    note = tr("The first {shown} rows and columns are shown.", shown=most) if large else ""
    return Table(caption, [corner, *columns[:most]], body, note)


def loss_table(loss: Record) -> Table:
    """The costs, with decisions in rows."""
    rows, truths = ordered_costs(loss), list(next(iter(loss["decide"].values())))
    names, corner = list(map(action_name, rows)), tr("Decision \\ truth")
    return labelled_matrix(tr("Loss table"), corner, names, truths, list(rows.values()))


def region_table(regions: list[Record], caption: str = "") -> Table:
    """The decision intervals."""
    rows = [[vector([r["low"], r["high"]]), action_name(r["action"])] for r in regions]
    return cut(Table(caption or tr("Decision intervals"), [tr("Interval"), tr("Decision")], rows))


def rate_table(caption: str, record: Record, values: Sequence[Sequence[object]]) -> Table:
    """Counts or rates of each action, with the truth in rows."""
    corner = tr("Truth \\ decision")
    actions = in_class_order(record["actions"], record["classes"])
    places = [record["actions"].index(action) for action in actions]
    cells = [[row[a] for a in places] for row in values]
    names = list(map(action_name, actions))
    return labelled_matrix(caption, corner, record["classes"], names, cells)


def exact_table(rule: Record) -> Table:
    """P(decision | class), with the error rate and risk that follow."""
    exact = rule["exact"]
    table = rate_table(tr("Probability of each decision"), rule, exact["confusion"])
    error, risk = cell_text(exact["error"]), cell_text(exact["risk"])
    note = tr("Error rate {error}; Bayes risk {risk}.", error=error, risk=risk)
    if not names_classes(rule):
        note = tr("Bayes risk {risk}.", risk=risk)
    return Table(table.caption, table.header, table.rows, note)


def threshold_names() -> dict[str, str]:
    """What Fisher's threshold rules are called."""
    return {
        "midpoint": tr("Midpoint"),
        "weighted": tr("Weighted mean"),
        "bayes": tr("Prior-corrected"),
        "gaussian": tr("Gaussian"),
    }


def scatter_tables(fisher: Record) -> list[Table]:
    """Sw and Sb."""
    captions = {"within": tr("Within-class scatter Sw"), "between": tr("Between-class scatter Sb")}
    names = fisher["features"]
    return [
        labelled_matrix(caption, "", names, names, fisher[key], MOST_COLUMNS)
        for key, caption in captions.items()
        if key in fisher
    ]


def direction_table(fisher: Record) -> Table:
    """The best directions, with J."""
    columns = {tr("Feature"): fisher["features"]}
    if "w" in fisher:
        columns |= {"w": fisher["w"], tr("Unit direction"): fisher["direction"]}
        note = f"J(w) = {cell_text(fisher['criterion'])}"
    else:
        shown = fisher["directions"][:MOST_COLUMNS]
        columns |= {f"w{j + 1}": direction for j, direction in enumerate(shown)}
        criteria, shares = vector(fisher["criteria"]), vector(fisher["explained"])
        note = tr("J = {criteria}; shares {shares}", criteria=criteria, shares=shares)
    return cut(by_columns(tr("Fisher's direction"), columns, note))


def threshold_table(fisher: Record) -> Table:
    """The two-class threshold rules side by side."""
    names, offsets = threshold_names(), fisher["offsets"]
    columns = {
        tr("Threshold rule"): [names[name] for name in offsets],
        tr("Threshold on y"): [-offset for offset in offsets.values()],
        tr("Offset"): list(offsets.values()),
    }
    if "decisions_by_threshold" in fisher and len(fisher["decisions"]) <= 12:
        decisions = fisher["decisions_by_threshold"].values()
        columns[tr("Decisions")] = [" ".join(row) for row in decisions]
    note = tr(
        "Class {first} is decided where direction · x + offset > 0. In use: {rule}.",
        first=fisher["classes"][0],
        rule=names[fisher["threshold"]],
    )
    return by_columns(tr("Thresholds"), columns, note)


def query_table(fisher: Record) -> Table:
    """The rows to decide, along Fisher's direction."""
    total = len(fisher["decisions"])
    columns: dict[str, Sequence[object]] = {tr("Row"): range(1, min(total, MOST_ROWS) + 1)}
    projections = fisher["projections"][:MOST_ROWS]
    columns[tr("Projection y")] = [y[0] if len(y) == 1 else vector(y) for y in projections]
    if "scores" in fisher:
        columns[tr("Score")] = fisher["scores"]
    columns[tr("Decision")] = fisher["decisions"]
    return cut(by_columns(tr("Decisions"), columns), total)


def fisher_tables(fisher: Record) -> list[Table]:
    """Everything that the lab asks of Fisher's discriminant."""
    tables = [class_table(fisher), *scatter_tables(fisher), direction_table(fisher)]
    if "offsets" in fisher:
        tables.append(threshold_table(fisher))
    return [*tables, query_table(fisher)] if "decisions" in fisher else tables
