"""Tables of models, rules and Fisher's discriminant."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from minrisk.decision.loss import action_name
from minrisk.decision.regions import Region
from minrisk.decision.risk import BayesRisk
from minrisk.evaluation.evaluate import Evaluation
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, denoised, vector
from minrisk.study.summaries import FisherSummary, LossTable, ModelSummary, RuleSummary

MOST_ROWS = 40
MOST_COLUMNS = 6
_NOTABLE_TOLERANCE = 0.05

Columns = dict[str, Sequence[object]]


def cut(table: Table, total: int | None = None, most: int = MOST_ROWS) -> Table:
    """The first rows of a long table, with a note that says so."""
    total = len(table.rows) if total is None else total
    if total <= most:
        return table
    note = tr("The first {shown} of {total} rows are shown.", shown=most, total=f"{total:,}")
    return replace(table, rows=table.rows[:most], note=f"{table.note} {note}".strip())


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


def _denoised_matrix(matrix: Sequence[Sequence[float]]) -> list[list[float]]:
    """A covariance or scatter matrix, with 0 where a correlation is only rounding error."""
    sd = [math.sqrt(row[j]) for j, row in enumerate(matrix)]
    return [[denoised(v, sd[i] * sd[j]) for j, v in enumerate(r)] for i, r in enumerate(matrix)]


def covariance_table(model: ModelSummary) -> Table:
    """Each class's covariance matrix, one under another."""
    rows = [
        [label if j == 0 else "", name, *row]
        for label, cov in zip(model.classes, model.covariances or (), strict=True)
        for j, (name, row) in enumerate(zip(model.features, _denoised_matrix(cov), strict=True))
    ]
    return cut(Table(tr("Covariance matrices"), [tr("Class"), "", *model.features], rows))


def class_table(model: ModelSummary | FisherSummary) -> Table:
    """Each class's count, prior and parameters."""
    columns: Columns = {tr("Class"): model.classes}
    if model.counts:
        columns[tr("Rows")] = model.counts
    columns[tr("Prior")] = model.priors
    # A categorical column has no mean, so the other means need their names.
    by_feature = (
        [denoised(mean, max(map(abs, column))) for mean in column]
        for column in zip(*model.means or (), strict=True)
    )
    means = dict(zip(model.features, by_feature, strict=False))
    known = {name: mean for name, mean in means.items() if not all(map(math.isnan, mean))}
    if model.means and len(known) == len(means):
        columns[tr("Mean")] = list(map(_point, zip(*means.values(), strict=True)))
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
    names, corner = [action_name(a, truths) for a in rows], tr("Decision \\ truth")
    return labelled_matrix(tr("Loss table"), corner, names, truths, list(rows.values()))


def region_table(regions: list[Region], classes: Sequence[str]) -> Table:
    """The decision intervals."""
    rows = [[vector([r.low, r.high]), action_name(r.action, classes)] for r in regions]
    return cut(Table(tr("Decision intervals"), [tr("Interval"), tr("Decision")], rows))


def rate_table(caption: str, rates: Evaluation | BayesRisk) -> Table:
    """Counts or rates of each action, with the truth in rows."""
    classes, actions = texts(rates.classes), texts(rates.actions)
    shown = in_class_order(actions, classes)
    cells = rates.confusion[:, list(map(actions.index, shown))].tolist()
    names = [action_name(action, classes) for action in shown]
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
    table = rate_table(caption, exact)
    if exact.tolerance > _NOTABLE_TOLERANCE:
        note += " " + tr(
            "Each figure is sampled, and may be off by {most:.2g}.", most=exact.tolerance
        )
    return replace(table, note=f"{note} {table.note}".strip())


def threshold_names() -> dict[str, str]:
    """What Fisher's threshold rules are called."""
    return {
        "midpoint": tr("Midpoint"),
        "weighted": tr("Weighted mean"),
        "bayes": tr("Prior-corrected"),
        "gaussian": tr("Gaussian"),
    }


def unit_direction(fisher: FisherSummary) -> list[float]:
    """The two-class direction, as it is shown."""
    return [denoised(value, 1) for value in fisher.direction or ()]


def projected(fisher: FisherSummary, value: float) -> float:
    """A place along the first direction, as it is shown."""
    return denoised(value, math.sqrt(fisher.projected_variances[0]))


def direction_table(fisher: FisherSummary) -> Table:
    """The best directions, with J."""
    columns: Columns = {tr("Feature"): fisher.features}
    if fisher.w and fisher.direction:
        w = [denoised(value, math.hypot(*fisher.w)) for value in fisher.w]
        columns |= {"w": w, tr("Unit direction"): unit_direction(fisher)}
        note = f"J(w) = {cell_text(fisher.criterion)}"
    else:
        shown = fisher.directions[:MOST_COLUMNS]
        columns |= {f"w{j + 1}": direction for j, direction in enumerate(shown)}
        criteria, shares = vector(fisher.criteria), vector(fisher.explained)
        note = tr("J = {criteria}; shares {shares}", criteria=criteria, shares=shares)
    return cut(by_columns(tr("Fisher's direction"), columns, note))


def threshold_table(fisher: FisherSummary, offsets: dict[str, float]) -> Table:
    """The two-class threshold rules side by side."""
    names = threshold_names()
    columns: Columns = {
        tr("Threshold rule"): [names[name] for name in offsets],
        tr("Threshold on y"): [projected(fisher, -offset) for offset in offsets.values()],
        tr("Offset"): [projected(fisher, offset) for offset in offsets.values()],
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


def scatter_tables(fisher: FisherSummary) -> list[Table]:
    """Sw and Sb, unless there are too many features to keep them."""
    names = fisher.features
    scatters = {
        tr("Within-class scatter Sw"): fisher.within,
        tr("Between-class scatter Sb"): fisher.between,
    }
    return [
        labelled_matrix(caption, "", names, names, _denoised_matrix(scatter), MOST_COLUMNS)
        for caption, scatter in scatters.items()
        if scatter
    ]


def projection_table(fisher: FisherSummary, features: Columns | None = None) -> Table:
    """The rows that Fisher's rule decides, after the columns of their `features`."""
    columns: Columns = {tr("Row"): range(1, MOST_ROWS + 1), **(features or {})}
    columns[tr("Projection y")] = [
        _point([projected(fisher, y) for y in row])
        for row in (fisher.projections or [])[:MOST_ROWS]
    ]
    if fisher.scores:
        columns[tr("Score")] = [projected(fisher, score) for score in fisher.scores[:MOST_ROWS]]
    columns[tr("Decision")] = decisions = fisher.decisions or []
    return cut(by_columns(tr("Decisions"), columns), len(decisions))


def fisher_tables(fisher: FisherSummary) -> Iterator[Table]:
    """Sw and Sb, the direction, its thresholds, and the rows that it decides."""
    yield from (*scatter_tables(fisher), direction_table(fisher))
    if fisher.offsets:
        yield threshold_table(fisher, fisher.offsets)
    if fisher.decisions:
        yield projection_table(fisher)
