"""Tables of models, rules and Fisher's discriminant."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from minrisk.decision.loss import REJECT
from minrisk.decision.regions import Region
from minrisk.decision.risk import BayesRisk
from minrisk.evaluation.evaluate import Evaluation
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, vector
from minrisk.study.summaries import FisherSummary, LossTable, ModelSummary, RuleSummary

MOST_ROWS = 40
MOST_COLUMNS = 6

Columns = dict[str, Sequence[object]]


def cut(table: Table, total: int | None = None, most: int = MOST_ROWS) -> Table:
    """The first rows of a long table, with a note that says so."""
    total = len(table.rows) if total is None else total
    if total <= most:
        return table
    note = tr("The first {shown} of {total} rows are shown.", shown=most, total=f"{total:,}")
    return replace(table, rows=table.rows[:most], note=f"{table.note} {note}".strip())


def action_name(action: str) -> str:
    """An action as it is shown."""
    return tr("reject") if action == REJECT else action


def names_classes(rule: RuleSummary | Evaluation | BayesRisk) -> bool:
    """Whether a rule can be wrong. Actions such as "scrap" only cost more or less."""
    return set(texts(rule.classes)) <= set(texts(rule.actions))


def in_class_order(actions: Iterable[str], classes: Sequence[str]) -> list[str]:
    """Actions that name a class come in the classes' order, so right decisions lie diagonally."""
    places = {label: k for k, label in enumerate(classes)}
    return sorted(actions, key=lambda action: places.get(action, len(places)))


def ordered_costs(loss: LossTable) -> dict[str, list[float]]:
    """Each action's costs, in class order."""
    rows = loss.decide
    truths = list(next(iter(rows.values())))
    return {action: list(rows[action].values()) for action in in_class_order(rows, truths)}


def covariance_table(model: ModelSummary) -> Table:
    """Each class's covariance matrix, one under another."""
    rows = [
        [label if j == 0 else "", name, *row]
        for label, cov in zip(model.classes, model.covariances or (), strict=True)
        for j, (name, row) in enumerate(zip(model.features, cov, strict=True))
    ]
    return cut(Table(tr("Covariance matrices"), [tr("Class"), "", *model.features], rows))


def class_table(model: ModelSummary | FisherSummary) -> Table:
    """Each class's count, prior and parameters."""
    columns: Columns = {tr("Class"): model.classes}
    if model.counts:
        columns[tr("Rows")] = model.counts
    columns[tr("Prior")] = model.priors
    # A categorical column has no mean, so the other means need their names.
    means = dict(zip(model.features, zip(*model.means or (), strict=True), strict=False))
    known = {name: mean for name, mean in means.items() if not all(map(math.isnan, mean))}
    if model.means and len(known) == len(means):
        columns[tr("Mean")] = list(map(_point, model.means))
    elif len(known) <= MOST_COLUMNS:
        columns |= {tr("Mean of {column}", column=name): mean for name, mean in known.items()}
    if isinstance(model, ModelSummary) and len(model.features) == 1 and model.covariances:
        columns[tr("Variance")] = [cov[0][0] for cov in model.covariances]
    return cut(by_columns(tr("Classes"), columns))


def _point(values: Sequence[float]) -> float | str:
    return values[0] if len(values) == 1 else vector(values)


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


def loss_table(loss: LossTable) -> Table:
    """The costs, with decisions in rows."""
    rows, truths = ordered_costs(loss), list(next(iter(loss.decide.values())))
    names, corner = list(map(action_name, rows)), tr("Decision \\ truth")
    return labelled_matrix(tr("Loss table"), corner, names, truths, list(rows.values()))


def region_table(regions: list[Region]) -> Table:
    """The decision intervals."""
    rows = [[vector([r.low, r.high]), action_name(r.action)] for r in regions]
    return cut(Table(tr("Decision intervals"), [tr("Interval"), tr("Decision")], rows))


def rate_table(caption: str, rates: Evaluation | BayesRisk) -> Table:
    """Counts or rates of each action, with the truth in rows."""
    classes, actions = texts(rates.classes), texts(rates.actions)
    shown = in_class_order(actions, classes)
    cells = rates.confusion[:, list(map(actions.index, shown))].tolist()
    names = list(map(action_name, shown))
    return labelled_matrix(caption, tr("Truth \\ decision"), classes, names, cells)


def exact_table(exact: BayesRisk, *, fitted: bool = False) -> Table:
    """P(decision | class), with the error rate and risk that follow from the densities."""
    error, risk = cell_text(exact.error), cell_text(exact.risk)
    note = tr("Error rate {error}; Bayes risk {risk}.", error=error, risk=risk)
    if not names_classes(exact):
        note = tr("Bayes risk {risk}.", risk=risk)
    caption = tr("Probability of each decision")
    if fitted:
        caption = tr("Probability of each decision, if the fitted densities were true")
        note = tr("Implied by the densities, and not measured on rows: {figures}", figures=note)
    return replace(rate_table(caption, exact), note=note)


def threshold_names() -> dict[str, str]:
    """What Fisher's threshold rules are called."""
    return {
        "midpoint": tr("Midpoint"),
        "weighted": tr("Weighted mean"),
        "bayes": tr("Prior-corrected"),
        "gaussian": tr("Gaussian"),
    }


def _direction_table(fisher: FisherSummary) -> Table:
    """The best directions, with J."""
    columns: Columns = {tr("Feature"): fisher.features}
    if fisher.w and fisher.direction:
        columns |= {"w": fisher.w, tr("Unit direction"): fisher.direction}
        note = f"J(w) = {cell_text(fisher.criterion)}"
    else:
        shown = fisher.directions[:MOST_COLUMNS]
        columns |= {f"w{j + 1}": direction for j, direction in enumerate(shown)}
        criteria, shares = vector(fisher.criteria), vector(fisher.explained)
        note = tr("J = {criteria}; shares {shares}", criteria=criteria, shares=shares)
    return cut(by_columns(tr("Fisher's direction"), columns, note))


def _threshold_table(fisher: FisherSummary, offsets: dict[str, float]) -> Table:
    """The two-class threshold rules side by side."""
    names = threshold_names()
    columns: Columns = {
        tr("Threshold rule"): [names[name] for name in offsets],
        tr("Threshold on y"): [-offset for offset in offsets.values()],
        tr("Offset"): list(offsets.values()),
    }
    if fisher.decisions_by_threshold and len(fisher.decisions or ()) <= 12:
        decisions = fisher.decisions_by_threshold.values()
        columns[tr("Decisions")] = [" ".join(row) for row in decisions]
    note = tr(
        "Class {first} is decided where direction · x + offset > 0. In use: {rule}.",
        first=fisher.classes[0],
        rule=names[fisher.threshold],
    )
    return by_columns(tr("Thresholds"), columns, note)


def fisher_tables(fisher: FisherSummary) -> Iterator[Table]:
    """Sw and Sb, the direction, its thresholds, and the rows that it decides."""
    names = fisher.features
    scatters = {
        tr("Within-class scatter Sw"): fisher.within,
        tr("Between-class scatter Sb"): fisher.between,
    }
    for caption, scatter in scatters.items():
        if scatter:
            yield labelled_matrix(caption, "", names, names, scatter, MOST_COLUMNS)
    yield _direction_table(fisher)
    if fisher.offsets:
        yield _threshold_table(fisher, fisher.offsets)
    if fisher.decisions and fisher.projections:
        columns: Columns = {tr("Row"): range(1, MOST_ROWS + 1)}
        columns[tr("Projection y")] = list(map(_point, fisher.projections[:MOST_ROWS]))
        if fisher.scores:
            columns[tr("Score")] = fisher.scores
        columns[tr("Decision")] = fisher.decisions
        yield cut(by_columns(tr("Decisions"), columns), len(fisher.decisions))
