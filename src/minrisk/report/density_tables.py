"""Tables of the estimates of one class's density."""

from collections.abc import Iterator

from minrisk.language import tr
from minrisk.report.blocks import Table, vector
from minrisk.report.tables import cut, labelled_matrix
from minrisk.study.density_summary import DensitySummary


def density_tables(summary: DensitySummary) -> Iterator[Table]:
    """The parameters, and the densities at the points that were asked for."""
    found, names = summary.estimates, summary.features
    means = [
        [each.name, "-" if each.mean is None else vector(each.mean.tolist())] for each in found
    ]
    yield Table(tr("Density estimates"), [tr("Density"), tr("Mean")], means)
    for each in found:
        matrices = {
            tr("Posterior covariance of the mean ({name})", name=each.name): each.mean_covariance,
            tr("Covariance of the density ({name})", name=each.name): each.covariance,
        }
        for caption, matrix in matrices.items():
            if matrix is not None:
                yield labelled_matrix(caption, "", names, names, matrix.tolist())
    if summary.values is not None:
        columns = [each.densities.tolist() for each in found if each.densities is not None]
        rows = list(zip(map(vector, summary.values.tolist()), *columns, strict=True))
        yield cut(Table(tr("Estimates of p(x)"), ["x", *(each.name for each in found)], rows))
