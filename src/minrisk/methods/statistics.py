"""All that a Gaussian fit keeps of its rows. It adds up over batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast

import numpy as np

from minrisk.inputs.labels import Label, sorted_labels
from minrisk.inputs.matrix import Schema
from minrisk.inputs.passes import Held, Passes
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError
from minrisk.methods.categories import CategoryCounts, category_counts
from minrisk.numerics import Array
from minrisk.numerics.deciles import ColumnSummary, deciles
from minrisk.numerics.moments import MomentKind, Moments, class_moments
from minrisk.numerics.sketch import RowAngles

_MOST_DEFERRED = 2**18
MAX_FEATURES = 5_000
MAX_COVARIANCE_NUMBERS = 250_000_000


@dataclass(frozen=True)
class ClassStatistics:
    """By label, the counts of the `categories`, and the `moments` of the numeric columns.

    The moments leave out the rows with gaps in those columns. `gaps` is their number, and EM
    finds them among `rows`, which a sum of batches has yet to be given. `classes` lists even a
    class whose rows all have gaps. Once EM has filled the gaps in, `unmeasured` marks the columns
    that some class never had.
    """

    classes: tuple[Label, ...]
    moments: Moments
    schema: Schema
    categories: CategoryCounts = field(default_factory=dict)
    gaps: int = 0
    rows: Passes[Sample] | None = None
    angles: RowAngles | None = None
    unmeasured: Array | None = None
    columns: ColumnSummary | None = None

    @classmethod
    def of(cls, sample: Sample, kind: MomentKind) -> "ClassStatistics":
        """One batch. With gaps, pooled moments are too little for EM, and become full ones."""
        schema, K = sample.schema, len(sample.classes)
        if schema.categories:
            numbers = cls.of(sample.numeric(), kind) if schema.numeric else cls._counted(sample)
            return replace(numbers, schema=schema, categories=category_counts(sample))
        refuse_too_wide(schema.size, K, kind)
        moments = class_moments(sample.X.rows, sample.y.codes, K, kind, sample.weights)
        if np.isfinite(moments.squares).all():
            return cls(sample.classes, moments, schema)
        schema.refuse_infinity(sample.X.rows)
        sample = replace(sample, X=replace(sample.X, rows=sample.X.array()))
        incomplete = np.isnan(sample.X.array()).any(axis=1)
        if not incomplete.any():
            raise out_of_range(schema, np.asarray(~np.isfinite(moments.squares).all(axis=0)))
        complete = cls.of(sample.rows(~incomplete), "full" if kind == "pooled" else kind)
        return replace(complete, gaps=int(incomplete.sum()), rows=Held([sample.rows(incomplete)]))

    @classmethod
    def _counted(cls, sample: Sample) -> "ClassStatistics":
        """With no numeric column, the moments are the sizes of the classes alone."""
        counts, nothing = sample.counts, np.empty((len(sample.classes), 0))
        moments = Moments("diagonal", counts, counts, counts, nothing, nothing)
        return cls(sample.classes, moments, sample.schema)

    def numeric(self) -> Self:
        """The numeric columns alone."""
        return replace(self, schema=self.schema.select(self.schema.numeric), categories={})

    def sketched(self, sample: Sample, earlier: "ClassStatistics | None" = None) -> Self:
        """With the sketch and summary of `sample`, in a form that adds to the `earlier` batches."""
        if earlier and earlier.angles and earlier.columns:
            angles = _angles(sample, earlier.angles.units)
            columns = _summary(sample, earlier.columns.edges)
        else:
            angles, columns = traces_of(sample)
        return replace(self, angles=angles, columns=columns)

    def __add__(self, other: "ClassStatistics") -> "ClassStatistics":
        classes, schema = sorted_labels({*self.classes, *other.classes}), self.schema | other.schema
        refuse_too_wide(len(schema.numeric), len(classes), self.moments.kind)
        a, b = self._over(classes, schema), other._over(classes, schema)
        alike = a.moments.kind == b.moments.kind
        return replace(
            a,
            moments=a.moments + b.moments if alike else _pooled(a.moments) + _pooled(b.moments),
            categories={j: counts + b.categories[j] for j, counts in a.categories.items()},
            gaps=a.gaps + b.gaps,
            rows=None,
            angles=a.angles + b.angles if a.angles and b.angles else None,
            columns=a.columns + b.columns if a.columns and b.columns else None,
        )

    def _over(self, classes: tuple[Label, ...], schema: Schema) -> Self:
        """In these classes and categories, which include its own."""
        places, own, categories = _places(classes, self.classes), self.schema.categories, {}
        for j, counts in self.categories.items():
            padded = np.pad(counts, (0, 1))  # Where an index of -1 leads.
            categories[j] = padded[np.ix_(places, _places(schema.categories[j], own[j]))]
        # The sketch and the summary are made of the categories' codes, and are lost if those move.
        stay = all(schema.categories[j][: len(texts)] == texts for j, texts in own.items())
        return replace(
            self,
            classes=classes,
            schema=schema,
            moments=self.moments.take(places),
            categories=categories,
            angles=self.angles.take(places) if self.angles and stay else None,
            columns=self.columns.take(places) if self.columns and stay else None,
        )

    def renamed(
        self, classes: Sequence[Label], categories: Mapping[int, Sequence[Any]], schema: Schema
    ) -> Self:
        """For classes and categories that are codes: the same rows, by name and under `schema`.

        Class c is called `classes[c]`, and category c of column j `categories[j][c]`.
        """
        texts = {
            j: tuple(categories[j][code] for code in cast(Sequence[int], codes))
            for j, codes in self.schema.categories.items()
        }
        names = tuple(classes[code] for code in self.classes)
        renamed = replace(self, classes=names, schema=replace(schema, categories=texts))
        return renamed._over(sorted_labels(names), schema)


def _places(wanted: Sequence[Label], present: Sequence[Label]) -> Array:
    """The index in `present` of each of `wanted`, or -1."""
    index = {value: k for k, value in enumerate(present)}
    return np.array([index.get(value, -1) for value in wanted], dtype=np.intp)


def _pooled(moments: Moments) -> Moments:
    return replace(moments, kind="pooled", scatter=moments.scatter.sum(axis=0, keepdims=True))


def traces_of(sample: Sample) -> tuple[RowAngles, ColumnSummary]:
    """What later recognises the training rows, and detects drift from them.

    On a small sample they would double the time of a fit, so they wait until they are used.
    """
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
