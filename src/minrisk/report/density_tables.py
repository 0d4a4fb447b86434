"""Tables of the estimates of one class's density."""

from collections.abc import Iterator

from minrisk.language import tr
from minrisk.numerics import Array
from minrisk.report.blocks import Table, vector
from minrisk.report.tables import Columns, by_columns, cut, labelled_matrix
from minrisk.study.estimates import DensitySummary


def density_tables(summary: DensitySummary) -> Iterator[Table]:
    """The parameters, and the densities at the points that were asked for."""
    found, names = summary.estimates, summary.features
    columns: Columns = {
        tr("Density"): [each.name for each in found],
        tr("Mean"): [_numbers(each.mean) for each in found],
    }
    if len(names) == 1:
        columns[tr("Variance")] = [_numbers(each.covariance) for each in found]
        if any(each.given for each in found):
            columns[tr("Variance of the mean")] = [_numbers(each.mean_covariance) for each in found]
    yield by_columns(tr("Density estimates"), columns)
    for each in found if len(names) > 1 else ():
        matrices = {
            tr("Posterior covariance of the mean ({name})", name=each.name): each.mean_covariance,
            tr("Covariance of the density ({name})", name=each.name): each.covariance,
        }
        for caption, matrix in matrices.items():
            if matrix is not None:
                yield labelled_matrix(caption, "", names, names, matrix.tolist())
    if summary.values is not None:
        heights = [each.densities.tolist() for each in found if each.densities is not None]
        rows = list(zip(map(vector, summary.values.tolist()), *heights, strict=True))
        yield cut(Table(tr("Estimates of p(x)"), ["x", *(each.name for each in found)], rows))


def _numbers(values: Array | None) -> str:
    return "-" if values is None else vector(values.ravel().tolist())
