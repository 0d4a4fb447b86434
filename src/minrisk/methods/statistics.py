"""All that a Gaussian fit keeps of its rows. It adds up over batches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from minrisk.inputs.labels import Label, Labels, sorted_labels
from minrisk.inputs.matrix import Schema
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.numerics.deciles import ColumnSummary, deciles
from minrisk.numerics.moments import MomentKind, Moments, class_moments
from minrisk.numerics.sketch import RowAngles

_MOST_DEFERRED = 2**18
MAX_FEATURES = 5_000
MAX_COVARIANCE_NUMBERS = 250_000_000


@dataclass(frozen=True)
class ClassStatistics:
    """The `moments` of the complete rows by label, and the rows with `gaps`, which EM revisits.

    `classes` lists even a class whose rows all have gaps. Once EM has filled the gaps in,
    `unmeasured` marks the columns that some class never had.
    """

    classes: tuple[Label, ...]
    moments: Moments
    schema: Schema
    gaps: tuple[Sample, ...] = ()
    angles: RowAngles | None = None
    unmeasured: Array | None = None
    columns: ColumnSummary | None = None

    @classmethod
    def of(cls, sample: Sample, kind: MomentKind) -> "ClassStatistics":
        """One batch. With gaps, pooled moments are too little for EM, and become full ones."""
        schema, K = sample.schema, len(sample.classes)
        refuse_too_wide(schema.size, K, kind)
        moments = class_moments(sample.X.rows, sample.y.codes, K, kind, sample.weights)
        if np.isfinite(moments.squares).all():
            return cls(sample.classes, moments, schema)
        schema.refuse_infinity(sample.X.rows)
        incomplete = np.isnan(sample.X.array()).any(axis=1)
        if not incomplete.any():
            raise out_of_range(schema, np.asarray(~np.isfinite(moments.squares).all(axis=0)))
        complete, gaps = sample.rows(~incomplete), sample.rows(incomplete)
        return replace(cls.of(complete, "full" if kind == "pooled" else kind), gaps=(gaps,))

    def sketched(self, sample: Sample, earlier: "ClassStatistics | None" = None) -> Self:
        """With the sketch and summary of `sample`, in a form that adds to the `earlier` batches."""
        if earlier and earlier.angles and earlier.columns:
            angles = _angles(sample, earlier.angles.units)
            columns = _summary(sample, earlier.columns.edges)
        else:
            angles, columns = traces_of(sample)
        return replace(self, angles=angles, columns=columns)

    def __add__(self, other: "ClassStatistics") -> "ClassStatistics":
        classes = sorted_labels({*self.classes, *other.classes})
        refuse_too_wide(self.schema.size, len(classes), self.moments.kind)
        a, b = self._over(classes), other._over(classes)
        angles = a.angles + b.angles if a.angles and b.angles else None
        columns = a.columns + b.columns if a.columns and b.columns else None
        moments, gaps = a.moments + b.moments, a.gaps + b.gaps
        return replace(a, moments=moments, gaps=gaps, angles=angles, columns=columns)

    def _over(self, classes: tuple[Label, ...]) -> Self:
        index = {label: k for k, label in enumerate(self.classes)}
        places = np.array([index.get(label, -1) for label in classes])
        angles = self.angles and self.angles.take(places)
        columns, moments = self.columns and self.columns.take(places), self.moments.take(places)
        return replace(self, classes=classes, moments=moments, angles=angles, columns=columns)

    def renamed(self, names: Sequence[Label]) -> Self:
        """For classes that are codes: the same rows, with class c called `names[c]`."""

        def called(codes: Sequence[int]) -> tuple[Label, ...]:
            return tuple(names[code] for code in codes)

        gaps = tuple(replace(s, y=Labels(called(s.classes), s.y.codes)) for s in self.gaps)
        renamed = replace(self, classes=called(self.classes), gaps=gaps)
        return renamed._over(sorted_labels(renamed.classes))

    def incomplete(self) -> Sample:
        """All rows with gaps, coded by `classes`."""
        return Sample.joined(
            [replace(s, y=Labels(self.classes, s.y.codes_in(self.classes))) for s in self.gaps]
        )


def traces_of(sample: Sample) -> tuple[RowAngles, ColumnSummary]:
    """What tells a model's own rows, and drift. For few rows it would double the time of a fit."""
    if len(sample) * sample.schema.size > _MOST_DEFERRED:
        return _angles(sample), _summary(sample)
    copy = sample.rows(np.arange(len(sample)))  # The caller may change the arrays meanwhile.
    return RowAngles.later(lambda: _angles(copy)), ColumnSummary.later(lambda: _summary(copy))


def _angles(sample: Sample, units: Array | None = None) -> RowAngles:
    """What a model's sketch of these rows is made from."""
    return RowAngles.of(sample.X.rows, sample.y.codes, len(sample.classes), units)


def _summary(sample: Sample, edges: Array | None = None) -> ColumnSummary:
    """The columns of these rows by class, around `edges` or their own deciles."""
    rows = sample.X.rows
    edges = deciles(rows, list(sample.schema.categories)) if edges is None else edges
    return ColumnSummary.of(rows, sample.y.codes, len(sample.classes), sample.weights, edges)


def out_of_range(schema: Schema, columns: Array) -> InputError:
    """The error for values whose squares float64 cannot hold."""
    return InputError(
        "Column {columns} holds values too large or too small to square (beyond 1e±140).",
        "Correct them, or change the column's unit.",
        columns=schema.quote(columns),
    )


def refuse_too_wide(d: int, classes: int, kind: MomentKind) -> None:
    """Refuse covariance matrices that would not fit in memory, before allocating them."""
    if kind != "diagonal" and d > MAX_FEATURES:
        raise InputError(
            "There are {d:,} features; the limit for a full covariance is {limit:,}.",
            "Check that each row is one observation, or use the density 'naive'.",
            d=d,
            limit=MAX_FEATURES,
        )
    if kind == "full" and classes * d * d > MAX_COVARIANCE_NUMBERS:
        raise InputError(
            "{classes:,} covariance matrices of {d:,} features pass the limit of {limit:,} "
            "numbers.",
            "Use the density 'lda' or 'naive'.",
            classes=classes,
            d=d,
            limit=MAX_COVARIANCE_NUMBERS,
        )
