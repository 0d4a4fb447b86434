"""A small sketch of the training rows, which tells how much of a later file they make up.

Each row is projected on one fixed direction, and that line is wound round a circle. Per class,
the sketch keeps the first Fourier sums of the rows' angles: smooth enough to survive rounding,
and at most one number for three rows, too few to single a row out. The means of independent
samples of n and m rows differ with a variance of 1/n + 1/m, and o shared rows take 2o/(nm) off
it. So agreement closer than chance shows an overlap and its size; a shift only adds to the gap.

An overlap that is a small part of either file goes unseen, as do rows that were rescaled,
relabelled or given new gaps. With very few distinct rows, even a copy may pass for chance.
Rows are taken to be random: an even grid agrees too well with others over the same range.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import numpy as np

from minrisk.numerics import Array, Rows, frozen
from minrisk.numerics.blocks import block_rows, map_lanes
from minrisk.numerics.deferred import Deferred
from minrisk.storage import Storable

_BINS = 1024
_COLUMNS = 128
_SAMPLE = 64
_SUMS_PER_CLASS = 128
_SUMS = 384
_ROWS_PER_SUM = 3
# The lowest frequencies, tried on their own, survive coarser rounding than the rest.
_SMOOTH = 12
_FALSE_ALARMS = 0.0007
# Sums are kept as whole hundredths: short to write, and alike on every platform.
_SCALE = 100.0
# Adding this leaves a float's nearest integer in its low bits.
_TO_INTEGER = 1.5 * 2.0**52

_draw = Random(0).random
_RANDOM = frozen([_draw() for _ in range(_COLUMNS)])
_DIRECTION = (0.5 + _RANDOM) * _BINS / 2


@dataclass(frozen=True)
class RowSketch(Deferred, Storable, kind="sketch"):
    """What a model keeps of its training rows.

    `units` is the rough spread of each column in use, and `rows` the size of each class. Of the
    (K, w) Fourier `sums`, each class has only as many as its `widths` says.
    """

    units: Array
    rows: Array
    widths: Array
    sums: Array


@dataclass(frozen=True)
class RowAngles(Deferred):
    """How many rows of each class lie at each angle, as (K, bins). Batches add; none is saved."""

    units: Array
    bins: Array

    @classmethod
    def of(cls, rows: Rows, codes: Array, classes: int, units: Array | None = None) -> "RowAngles":
        """One batch, in the `units` of what it is to be added to or compared with."""
        units = _units(rows, codes) if units is None else units
        return cls(units, _histogram(rows, codes, classes, units))

    def __add__(self, other: "RowAngles") -> "RowAngles":
        return RowAngles(self.units, self.bins + other.bins)

    def take(self, classes: Array) -> "RowAngles":
        """These classes in this order; an index of -1 makes an empty class."""
        return RowAngles(self.units, self.bins[classes] * (classes >= 0)[:, None])

    def sketch(self) -> RowSketch:
        """The few sums that may be kept."""
        width = min(_SUMS_PER_CLASS, max(_SUMS // len(self.bins), 1))
        # Further copies of a row hide no other row, so they earn no sums.
        widths = np.minimum(np.minimum(self.bins, 2).sum(axis=1) // _ROWS_PER_SUM, width)
        sums = np.rint(_fourier(self.bins, width)) * (np.arange(width) < widths[:, None])
        return RowSketch(self.units, self.bins.sum(axis=1), widths, sums)

    def overlap(self, training: RowSketch) -> float:
        """The estimated share of the rows that were training rows; 0.0 if chance explains it."""
        share = self._share(training, _SUMS_PER_CLASS) or self._share(training, _SMOOTH)
        size = self.bins.sum(axis=1)
        shared = min(share * size[training.rows > 0].sum(), np.minimum(size, training.rows).sum())
        return float(shared / max(size.sum(), 1))

    def _share(self, training: RowSketch, width: int) -> float:
        """The share of shared rows by the first `width` sums of each class, if significant."""
        from scipy.special import gammainc

        gap = expected = variance = slope = log_tie = 0.0
        for k, bins in enumerate(self.bins):
            n, m = training.rows[k], float(bins.sum())
            w = min(training.widths[k], width)
            if w == 0 or m < 3 or bins.max() == m:
                continue
            trace, trace_of_square = _spread(bins, w)
            difference = training.sums[k, :w] / n - _fourier(bins, w) / m
            gap += difference @ difference / (1 / n + 1 / m)
            expected += trace
            variance += 2 * trace_of_square
            slope += trace * 2 * m / (n + m)
            # Few distinct rows can tie exactly: the multinomial's mode, by Stirling's formula.
            cells = 2 * math.pi * bins * min(n / m, 1)
            log_tie += (math.log1p(cells.sum()) - np.log1p(cells).sum()) / 2
        if gap >= expected:
            return 0.0
        # The gap is a weighted sum of chi-squares; a gamma law overstates its lower tail.
        shape = expected**2 / variance
        chance = gammainc(shape, shape * gap / expected) + math.exp(log_tie)
        return (expected - gap) / slope if chance < _FALSE_ALARMS else 0.0


def _columns(block: Array) -> Array:
    """Evenly spaced columns, few enough for a small sketch."""
    return np.asarray(block[:, :: -(-block.shape[1] // _COLUMNS)], dtype=np.float64)


@np.errstate(all="ignore")
def _units(rows: Rows, codes: Array) -> Array:
    """Each column's typical gap between rows of one class, from powers of two alone."""
    spaced = slice(None, None, len(codes) // _SAMPLE + 1)
    order = (codes[spaced] + _RANDOM[: len(codes[spaced])]).argsort()
    sample = _columns(rows[spaced]).take(order, axis=0)
    size = np.fmax.reduce(np.abs(sample), axis=0, initial=0.0)
    gaps = np.abs(sample[1:] - sample[:-1])
    real = gaps > 1e-10 * size
    pairs = real.sum(axis=0)
    # A column that is constant so far has only its magnitude to go by.
    powers = np.where(pairs, (np.frexp(gaps)[1] * real).sum(axis=0), np.frexp(size)[1])
    return np.exp2(powers / np.maximum(pairs, 1))


def _histogram(rows: Rows, codes: Array, classes: int, units: Array) -> Array:
    """How many rows of each class fall in each bin of the circle, as (K, bins)."""
    direction = _DIRECTION[: len(units)] / math.sqrt(len(units)) / units

    def count(blocks: Iterable[slice]) -> Array:
        bins = np.zeros(classes * _BINS, dtype=np.int64)
        for span in blocks:
            block = _columns(rows[span])
            angles = block @ direction
            if math.isnan(angles.max(initial=0.0)):
                angles = np.where(np.isnan(block), 0.0, block) @ direction
            angles += _TO_INTEGER
            at = angles.view(np.int64)
            at &= _BINS - 1
            at += np.multiply(codes[span], _BINS, dtype=np.int64)
            bins += np.bincount(at, minlength=len(bins))
        return bins.reshape(classes, _BINS)

    first, *others = map_lanes(count, len(codes), block_rows(rows.shape[1] + 3))
    return sum(others, first)


def _fourier(bins: Array, width: int) -> Array:
    """The sums of cos a, -sin a, cos 2a, ... over the binned angles."""
    return _SCALE * np.fft.rfft(bins).view(np.float64)[..., 2 : 2 + width]


def _spread(bins: Array, width: int) -> tuple[float, float]:
    """Estimates of tr(C) and tr(C²), for the covariance C of one row's terms in those sums."""
    m, at = float(bins.sum()), bins.nonzero()[0]
    waves = np.exp(-2j * math.pi / _BINS * np.outer(at, np.arange(1, width // 2 + 2)))
    terms = _SCALE * waves.view(np.float64)[:, :width]
    covariance = np.cov(terms.T, fweights=bins[at]).reshape(width, width)
    trace = covariance.trace()
    # Bai and Saranadasa's correction, as a sample's eigenvalues are too uneven.
    square = (np.square(covariance).sum() - trace**2 / (m - 1)) * (m - 1) ** 2 / (m + 1) / (m - 2)
    return trace, max(square, trace**2 / width)
