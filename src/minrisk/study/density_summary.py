"""The result of estimating one class's density."""

from dataclasses import dataclass

from minrisk.methods.single_class import DensityEstimate
from minrisk.numerics import Array


@dataclass(frozen=True)
class DensitySummary:
    """The `estimates` from so many `rows`. Each has its densities at the (m, d) `values`."""

    features: list[str]
    rows: int
    estimates: list[DensityEstimate]
    values: Array | None = None
