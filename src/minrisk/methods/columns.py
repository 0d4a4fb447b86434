"""Find the columns that carry no information, or suspiciously much."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Schema
from minrisk.messages import Notice, NoticeKind, listed
from minrisk.methods.statistics import out_of_range
from minrisk.numerics import Array
from minrisk.numerics.moments import Moments
from minrisk.numerics.rank import DEPENDENT, full_rank_factor, independent_columns, resolution

# A column that is constant within classes gets this share of the gap between them as its
# standard deviation: enough to decide, while the other columns still break ties.
_FLAT_SPREAD = 0.01
_CONSTANT = NoticeKind("constant", "Column {names} is constant and is not used.")
_REDUNDANT = NoticeKind(
    "redundant", "Column {names} is a combination of earlier columns and is not used."
)
# Only saved models hold this one.
NoticeKind(
    "unmeasured",
    "Column {names} has no values in class {label}, which takes the other classes'.",
    serious=True,
)
_UNMEASURED = NoticeKind(
    "no-evidence",
    "Column {names} has no values in class {label}, so it is no evidence and is not used.",
    "To use it, measure it in every class.",
    serious=True,
)
_LEAK = NoticeKind(
    "leak",
    "Column {names} is constant within every class, so it decides alone. It may be a leaked label.",
    "Leave it out unless it is known before the class is.",
    serious=True,
)


@dataclass(frozen=True)
class ColumnRoles:
    """Masks over the columns.

    A `flat` column is constant within each class but differs between them. It is used, with
    `flat_variance` in place of the spread that it lacks. `regular` says that the pooled
    covariance of the other used columns is known to have full rank. An `unmeasured` column
    has no values in some class, so the classes cannot be compared on it.
    """

    constant: Array
    redundant: Array
    flat: Array
    flat_variance: Array
    regular: bool
    unmeasured: Array

    @property
    def used(self) -> Array:
        return ~(self.constant | self.redundant | self.unmeasured)

    @property
    def varying(self) -> Array:
        """The used columns that vary within some class."""
        return self.used & ~self.flat

    def notices(self, schema: Schema) -> list[Notice]:
        """Say what was found."""
        found = []
        if self.constant.any():
            names = schema.quote(self.constant)
            found.append(_CONSTANT(names=names))
        if self.redundant.any():
            found.append(_REDUNDANT(names=schema.quote(self.redundant)))
        if self.flat.any():
            found.append(_LEAK(names=schema.quote(self.flat)))
        return found


def unmeasured_notices(unseen: Array, classes: tuple[Label, ...], schema: Schema) -> list[Notice]:
    """Name the columns and classes of `unseen`, a (K, d) mask of what was never measured."""
    if not unseen.any():
        return []
    labels = listed(classes[k] for k in np.flatnonzero(unseen.any(axis=1)))
    return [_UNMEASURED(names=schema.quote(unseen.max(axis=0)), label=labels)]


def column_roles(moments: Moments, schema: Schema, unmeasured: Array | None = None) -> ColumnRoles:
    """Sort the columns by what they can tell."""
    if unmeasured is None:
        unmeasured = np.zeros(moments.mean.shape[1], dtype=bool)
    else:
        kept = ~unmeasured
        cells = kept if moments.kind == "diagonal" else np.outer(kept, kept)
        moments = replace(moments, mean=moments.mean * kept, scatter=moments.scatter * cells)
    n = moments.count.sum()
    size = np.abs(moments.mean).max(axis=0)
    within = moments.squares.sum(axis=0) / n
    extreme = (size > 1e140) | ((size > 0) & (size < 1e-140) & (within < 1e-280))
    if extreme.any():
        raise out_of_range(schema, extreme)
    noise = resolution(size)
    still = within <= noise
    constant = still & (np.square(np.ptp(moments.mean, axis=0)) <= 4 * noise)
    redundant = np.zeros_like(constant)
    regular = moments.kind == "diagonal"
    if not regular:
        pooled = moments.scatter.sum(axis=0) / n
        regular = full_rank_factor(pooled[~still][:, ~still], noise[~still]) is not None
        if not regular or (still & ~constant).any():
            redundant = _redundant(moments, pooled, noise, constant)
    flat = still & ~constant & ~redundant
    variance = np.zeros(len(flat))
    for j in np.flatnonzero(flat):
        gaps = np.diff(np.sort(moments.mean[:, j]))
        real = gaps[np.square(gaps) > 4 * noise[j]]
        variance[j] = (_FLAT_SPREAD * (real.min() if len(real) else gaps.sum())) ** 2
    return ColumnRoles(constant & ~unmeasured, redundant, flat, variance, regular, unmeasured)


def _redundant(moments: Moments, pooled: Array, noise: Array, constant: Array) -> Array:
    """Columns that follow from earlier ones both within the classes and across them.

    Either scatter alone misleads: far-apart classes make the total look singular, and a
    combination that is constant within classes is the best feature there is.
    """
    live = ~constant
    if moments.kind == "full":
        # One class of huge spread can swamp the sum; a regular class proves it wrong.
        for scatter, count in zip(moments.scatter, moments.count, strict=True):
            if full_rank_factor(scatter[live][:, live] / count, noise[live]) is not None:
                return np.zeros_like(constant)
    total = pooled + moments.between / moments.count.sum()
    rows = round(moments.rows.sum())
    dependent = ~independent_columns(total, noise, most=rows - 1)
    last = np.logical_and.accumulate(dependent[::-1])[::-1] & live
    if ran_out := last.any() and _too_few_distinct_rows(total, pooled, noise):
        dependent &= ~last
    if rows > 2 and (ran_out or live.sum() >= rows):
        # Too few rows to judge combinations, but a plain copy still shows.
        sd = np.sqrt(np.where(live, total.diagonal(), np.inf))
        copies = np.abs(total / sd / sd[:, None]) > 1 - DEPENDENT
        dependent |= np.tril(copies, -1).any(axis=1)
    dependent &= live
    return dependent & ~independent_columns(pooled, noise) if dependent.any() else dependent


def _too_few_distinct_rows(total: Array, pooled: Array, noise: Array) -> bool:
    """Whether the last columns follow from the others only because rows are repeated.

    Moments do not say how many rows are distinct. But if those are too few for the columns, the
    class means differ in a direction in which no class varies.
    """
    varying = pooled.diagonal() > noise
    rank = int(independent_columns(pooled, noise).sum())
    return bool(
        independent_columns(total[varying][:, varying], noise[varying], rank + 1).sum() > rank
    )
