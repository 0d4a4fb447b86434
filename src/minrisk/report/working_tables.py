"""Tables of a model's intermediate values."""

from collections.abc import Iterator, Sequence

from minrisk.language import tr
from minrisk.report.blocks import Block, Paragraph, Table, cell_text, lesson, prose, vector
from minrisk.report.tables import Columns, by_columns, cut, labelled_matrix
from minrisk.study.working import WorkedRow, Working

_MOST_CLASSES = 12


def working_tables(working: Working | None) -> list[Table]:
    """The model's own values, then its rows, and the first row step by step."""
    return [table for table, _ in _with_readings(working)] if working else []


def cited_working(working: Working | None) -> Iterator[Block]:
    """The same tables for a report, each after the sentences that cite and explain it."""
    for table, reading in _with_readings(working) if working else ():
        yield from (prose("{what}: see {exhibit}.", what=table.caption) + lesson(reading), table)


def _with_readings(working: Working) -> Iterator[tuple[Table, Paragraph]]:
    yield from _gaussian_tables(working)
    if working.bounds:
        reading = prose("If the classes are Gaussian, the least error rate is below both bounds.")
        yield _bound_table(working), reading
    for name, table in working.tables.items():
        rows = [[value, *shares] for value, shares in table.items()]
        header = [name, *(f"P({name} | {label})" for label in working.classes)]
        caption = tr("Conditional probabilities of {column}", column=name)
        reading = prose("A value is evidence for the class in whose column it is most probable.")
        yield cut(Table(caption, header, rows)), reading
    if len(working.rows) > 1 and working.gaussians and working.rows[0].mahalanobis is not None:
        reading = prose("The distance r counts standard deviations from a class's mean.")
        yield _distance_table(working), reading
    if working.rows:
        reading = prose("Read each column downwards, from the sample to its posterior.")
        yield _step_table(working, working.rows[0]), reading


def _gaussian_tables(working: Working) -> Iterator[tuple[Table, Paragraph]]:
    names, functions = working.numeric, []
    for label, g in zip(working.classes[:_MOST_CLASSES], working.gaussians, strict=False):
        caption = tr(
            "Covariance Σ of class {label}, with |Σ| = {determinant}",
            label=label,
            determinant=cell_text(g.determinant),
        )
        reading = prose("The larger the determinant, the more widely the class is spread.")
        yield labelled_matrix(caption, "", names, names, g.covariance.tolist()), reading
        caption = tr("Inverse covariance of class {label}", label=label)
        reading = prose("The inverse weights the features in the Mahalanobis distance.")
        yield labelled_matrix(caption, "", names, names, g.inverse.tolist()), reading
        if g.discriminant:
            functions.append([label, g.discriminant.written(names)])
    if functions:
        note = tr("g(x) = ln p(x | class) + ln P(class), less the (d/2) ln 2π that classes share.")
        table = Table(tr("Discriminant functions"), [tr("Class"), "g(x)"], functions, note)
        yield table, prose("The class with the largest g(x) has the largest posterior.")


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
        tr("Relative likelihood"): row.ratios,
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
    note = ""
    if row.joint is None:
        note = tr("This model has no class densities, so it gives only ratios of likelihoods.")
    elif row.joint.any():  # Far from every class the products underflow; the posteriors do not.
        note = tr(
            "Each posterior is likelihood × prior, divided by their sum p(x) = {evidence}.",
            evidence=cell_text(float(row.joint.sum())),
        )
    return Table(caption, [tr("Class"), *working.classes], rows, note)
