"""Find the columns that carry no information, or suspiciously much."""

from dataclasses import dataclass

import numpy as np

from minrisk.inputs.matrix import Schema
from minrisk.messages import Notice, NoticeKind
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
    covariance of the other used columns is known to have full rank.
    """

    constant: Array
    redundant: Array
    flat: Array
    flat_variance: Array
    regular: bool

    @property
    def used(self) -> Array:
        return ~(self.constant | self.redundant)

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


def column_roles(moments: Moments, schema: Schema) -> ColumnRoles:
    """Sort the columns by what they can tell."""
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
    return ColumnRoles(constant, redundant, flat, variance, regular)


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
    if rows > 2 and live.sum() >= rows:
        # Too few rows to judge combinations, but a plain copy still shows.
        sd = np.sqrt(np.where(live, total.diagonal(), np.inf))
        copies = np.abs(total / sd / sd[:, None]) > 1 - DEPENDENT
        dependent |= np.tril(copies, -1).any(axis=1)
    return live & dependent & ~independent_columns(pooled, noise)
