"""Tables of a model's intermediate values."""

from collections.abc import Iterator, Sequence

from minrisk.language import tr
from minrisk.report.blocks import Block, Table, cell_text, prose, vector
from minrisk.report.tables import Columns, by_columns, cut, labelled_matrix
from minrisk.study.working import WorkedRow, Working

_MOST_CLASSES = 12


def working_tables(working: Working | None) -> Iterator[Table]:
    """The model's own values, then its rows, and the first row step by step."""
    if working is None:
        return
    yield from _gaussian_tables(working)
    if working.bounds:
        yield _bound_table(working)
    for name, table in working.tables.items():
        rows = [[value, *shares] for value, shares in table.items()]
        header = [name, *(f"P({name} | {label})" for label in working.classes)]
        yield cut(Table(tr("Conditional probabilities of {column}", column=name), header, rows))
    if len(working.rows) > 1 and working.gaussians and working.rows[0].mahalanobis is not None:
        yield _distance_table(working)
    if working.rows:
        yield _step_table(working, working.rows[0])


def cited_working(working: Working | None) -> Iterator[Block]:
    """The same tables for a report, each after the line that cites it."""
    for table in working_tables(working):
        yield from (prose("{what}: see {exhibit}.", what=table.caption), table)


def _gaussian_tables(working: Working) -> Iterator[Table]:
    names, functions = working.numeric, []
    for label, g in zip(working.classes[:_MOST_CLASSES], working.gaussians, strict=False):
        matrices = {
            tr(
                "Covariance Σ of class {label}, with |Σ| = {determinant}",
                label=label,
                determinant=cell_text(g.determinant),
            ): g.covariance,
            tr("Inverse covariance of class {label}", label=label): g.inverse,
        }
        for caption, matrix in matrices.items():
            yield labelled_matrix(caption, "", names, names, matrix.tolist())
        if g.discriminant:
            functions.append([label, g.discriminant.written(names)])
    if functions:
        note = tr("g(x) = ln p(x | class) + ln P(class), less the (d/2) ln 2π that classes share.")
        yield Table(tr("Discriminant functions"), [tr("Class"), "g(x)"], functions, note)


def _bound_table(working: Working) -> Table:
    pairs = working.bounds
    columns: Columns = {
        tr("Classes"): [", ".join(pair.classes) for pair in pairs],
        tr("Bhattacharyya distance"): [pair.bhattacharyya.distance for pair in pairs],
        tr("Bhattacharyya bound"): [pair.bhattacharyya.bound for pair in pairs],
        tr("Chernoff bound"): [pair.chernoff.bound for pair in pairs],
        "s": [round(pair.chernoff.s, 4) for pair in pairs],
    }
    note = tr("Chernoff's bound is least at s. Each pair's priors are scaled to sum to 1.")
    return by_columns(tr("Upper bounds on the least error rate"), columns, note)


def _distance_table(working: Working) -> Table:
    header = [tr("Row"), "x", *(f"{symbol}({c})" for symbol in "rg" for c in working.classes)]
    rows = [
        [i, vector(row.values), *row.mahalanobis.tolist(), *row.discriminants.tolist()]
        for i, row in enumerate(working.rows, start=1)
        if row.mahalanobis is not None and row.discriminants is not None
    ]
    caption = tr("Mahalanobis distances r and discriminants g")
    return cut(Table(caption, header, rows), working.total)


def _step_table(working: Working, row: WorkedRow) -> Table:
    steps = {
        tr("Mahalanobis distance"): row.mahalanobis,
        "g(x)": row.discriminants,
        **{tr("P({value} | class)", value=k): v for k, v in (row.factors or {}).items()},
        tr("Likelihood p(x | class)"): row.likelihoods,
        tr("Prior"): working.priors,
        tr("Likelihood × prior"): row.joint,
        tr("Posterior"): row.posterior,
    }
    rows: list[Sequence[object]] = [
        [name, *map(float, values)] for name, values in steps.items() if values is not None
    ]
    caption = tr("The first row worked through")
    if row.values:
        caption = tr("The first row, x = {values}, worked through", values=vector(row.values))
    note = tr(
        "Each posterior is likelihood × prior, divided by their sum p(x) = {evidence}.",
        evidence=cell_text(float(row.joint.sum())),
    )
    # Far from every class the products underflow, while the posteriors are kept in logs.
    return Table(caption, [tr("Class"), *working.classes], rows, note * bool(row.joint.any()))
