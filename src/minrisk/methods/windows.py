"""Parzen windows and nearest neighbours: the densities that keep the training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from minrisk.decision.source import ClassDensities, Source
from minrisk.densities.kept_rows import Points, column_units
from minrisk.densities.neighbours import Neighbourhood, Neighbours
from minrisk.densities.parzen import Parzen
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import finite_array, unwanted, whole
from minrisk.messages import Message, Notice, NoticeKind
from minrisk.methods.bandwidths import bandwidths
from minrisk.methods.base import DensityMethod, Fit, option
from minrisk.methods.gaussians import (
    NAIVE_SEARCH_WIDTH,
    GaussianEstimate,
    Naive,
    Qda,
    gaussian_start,
)
from minrisk.methods.incomplete import rows_by_class
from minrisk.methods.scales import column_scales
from minrisk.numerics import Array
from minrisk.numerics.blocks import each_block
from minrisk.numerics.moments import class_rows

_KEEPS_ROWS = NoticeKind("keeps-rows", "This model holds its training rows, and so does its file.")
_NEIGHBOURS = NoticeKind("neighbours", "The {k} nearest neighbours vote.")


def _prepare(
    sample: Sample, given: object, name: str
) -> tuple[GaussianEstimate, Array, Array, list[Notice]]:
    """The Gaussian start, the rows with gaps filled in, each column's unit, and the notices."""
    X = sample.X.array()
    gaps = bool(np.isnan(X).any())
    start = gaussian_start(
        sample, (Qda if gaps and X.shape[1] <= NAIVE_SEARCH_WIDTH else Naive)(ddof=0)
    )
    if gaps:
        X, members = X.copy(), class_rows(sample.y.codes, len(sample.classes))
        for at, rows, gaussian in zip(
            members, rows_by_class(sample), start.gaussians(), strict=True
        ):
            X[at] = rows.completed(gaussian)
    notices = [*start.remarks, _KEEPS_ROWS()]
    if given is None:
        notices += start.plan.roles.notices(sample.schema)
        return start, X, column_scales(sample, start), notices
    if ((unit := finite_array(given, name)) <= 0).any():
        raise unwanted(given, name, Message("a number above {low:g}", low=0))
    if (unmeasured := start.plan.roles.unmeasured).any():
        unit = column_units(unit, X.shape[1], name) * ~unmeasured
    return start, X, unit, notices


@dataclass(frozen=True, kw_only=True)
class ParzenMethod(DensityMethod):
    """One window on every training row."""

    name = "parzen"
    title = Message("Parzen windows")
    principle = (
        Message(
            r"The Parzen estimate averages one window $\varphi$ of width $h$ per training sample:"
        ),
        r"\hat{p}(x \mid \omega_i) = \frac{1}{n_i} \sum_{x_k \in \omega_i}"
        r" \frac{1}{h^d}\,\varphi\left(\frac{x - x_k}{h}\right)",
    )
    keeps_rows = True

    bandwidth: Any = option(
        "H",
        Message("In the data's units, for all columns or each; by default chosen."),
        by_column=True,
    )
    window: str | None = option("gaussian|box", Message("The window's shape."))

    def fit_numeric(self, sample: Sample) -> Fit:
        start, X, unit, notices = _prepare(sample, self.bandwidth, "bandwidth")
        weights, members = sample.row_weights, class_rows(sample.y.codes, len(sample.classes))
        window, widths = self.window or "gaussian", np.array([unit] * len(members))
        if self.bandwidth is None:
            widths = bandwidths([Points(X[at], unit, weights[at]) for at in members])
            widths *= math.sqrt(12) if window == "box" else 1  # A box of the same variance.
        source = ClassDensities(
            Parzen(X[at], bandwidth=width, window=window, weights=weights[at])
            for at, width in zip(members, widths, strict=True)
        )
        return Fit(source, start.moments.count, start.moments.mean, notices)

    def without_self(self, source: Source, sample: Sample) -> tuple[Array, Array]:
        X, codes, parts = sample.X.array(), sample.y.codes, cast(Sequence[Parzen], source.densities)
        scores, sway, place = (
            np.empty((len(parts), len(X))),
            np.empty(len(X)),
            np.empty(len(X), np.intp),
        )
        for rows in class_rows(codes, len(parts)):
            place[rows] = np.arange(len(rows))

        def work(span: slice) -> None:
            for k, part in enumerate(parts):
                block, mine, out = X[span], codes[span] == k, scores[k, span]
                out[~mine] = part.score(block[~mine])
                out[mine] = part.score(block[mine], place[span][mine])
                sway[span][mine] = part.score(block[mine]) - out[mine]

        each_block(work, len(X), source.step)
        return scores, np.nan_to_num(sway, posinf=np.inf)


@dataclass(frozen=True, kw_only=True)
class Knn(DensityMethod):
    """The k nearest rows vote. By default k is odd, near √n, and at most the smallest class."""

    name = "knn"
    title = Message("k nearest neighbours")
    principle = (
        Message(
            "If $k_i$ of the $k$ nearest samples, which fill a volume $V$, belong to a class, its"
            " density is estimated as"
        ),
        r"\hat{p}(x \mid \omega_i) = \frac{k_i}{n_i V}",
    )
    keeps_rows = True

    neighbours: int | None = option("K", Message("How many neighbours vote."))
    scale: Any = option(
        "S", Message("Each column's unit of distance; 1 gives plain distances."), by_column=True
    )

    def fit_numeric(self, sample: Sample) -> Fit:
        start, X, unit, notices = _prepare(sample, self.scale, "scale")
        count, rows = start.moments.count, start.moments.rows
        usual = int(max(1, min(math.sqrt(rows.sum()), rows.min(), 100)) - 1) // 2 * 2 + 1
        given = self.neighbours
        k = usual if given is None else whole(given, "neighbours", 1, rows.sum())
        shared = Neighbourhood(Points(X, unit, sample.weights, "scale"), sample.y.codes, k)
        source = ClassDensities(Neighbours(shared, c) for c in range(len(count)))
        return Fit(source, count, start.moments.mean, [*notices, _NEIGHBOURS(k=k)])

    def without_self(self, source: Source, sample: Sample) -> tuple[Array, Array]:
        X, shared = sample.X.array(), cast(Neighbours, source.densities[0]).neighbourhood
        scores, everyone = np.empty((len(sample.classes), len(X))), np.arange(len(X))

        def work(span: slice) -> None:
            scores[:, span] = shared.scores(X[span], everyone[span])

        each_block(work, len(X), source.step)
        return scores, np.zeros(len(X))  # One vote cannot pull a class.
