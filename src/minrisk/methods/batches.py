"""The statistics of rows that come in batches: from files, Dask partitions or `partial_fit`."""

from dataclasses import replace
from functools import partial

from minrisk.inputs.passes import Passes
from minrisk.inputs.sample import Sample
from minrisk.methods.base import MomentMethod
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics.moments import MomentKind


def batch_statistics(
    method: MomentMethod,
    sample: Sample,
    first: ClassStatistics | None,
    kind: MomentKind | None = None,
) -> ClassStatistics:
    """One batch, in a form that adds to the `first`. It holds none of the rows."""
    kind = kind or (first.moments.kind if first else method.kind_for(sample))
    return replace(ClassStatistics.of(sample, kind), rows=None).sketched(sample, first)


def gathered(
    method: MomentMethod, rows: Passes[Sample], total: ClassStatistics | None = None
) -> ClassStatistics:
    """The statistics of `rows`, which all have the same categories, ready to be fitted.

    `total` is the sum of an earlier pass. It serves unless a later batch spoilt it: with a new
    category, which changes the codes in the sketch, or with gaps, for which pooled moments are
    too little.
    """
    total = total or rows.seeded(partial(batch_statistics, method))
    too_little = total.gaps and total.moments.kind == "pooled"
    if too_little or total.angles is None:
        kind = "full" if too_little else total.moments.kind
        total = rows.seeded(partial(batch_statistics, method, kind=kind))
    return replace(total, rows=rows if total.gaps else None)
