"""Stratified k-fold validation of rows in batches, none of which stay in memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.evaluation.cross_validation import prior_shift
from minrisk.evaluation.held_out import HeldOut
from minrisk.inputs.passes import Passes
from minrisk.inputs.sample import PlacedRows, Sample
from minrisk.methods.base import Learner
from minrisk.methods.folds import all_but_each, fit_fold, fold_numbers, fold_scores
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array
from minrisk.numerics.moments import MomentKind

T = TypeVar("T")
Dealt = tuple[PlacedRows, Array]
"""A batch, and the fold that holds out each of its rows."""


def fold_batches(
    rows: Passes[PlacedRows],
    kind: MomentKind,
    learner: Learner,
    model: BayesModel,
    folds: int,
    seed: int,
    report: Callable[[HeldOut], T],
) -> list[T]:
    """For each fold, the sum of `report` over its rows, scored by the model of the other folds.

    `model` is that of all `rows`, and `kind` the kind of moments that it took.
    """
    classes = model.classes
    with rows.map(lambda batch: (batch, fold_numbers(batch.sample, folds, seed))).kept() as dealt:
        parts, sizes = dealt.summed(partial(_by_fold, folds, kind))
        fitted = []
        for fold, rest in enumerate(all_but_each([part for part in parts if part])):
            others = dealt.map(partial(_outside, fold)) if rest.gaps else None
            fitted.append((fit_fold(learner, replace(rest, rows=others), classes), rest.classes))

        def scored(batch: PlacedRows, numbers: Array) -> Iterator[T | None]:
            for fold, (fit, seen) in enumerate(fitted):
                if not len(at := np.flatnonzero(numbers == fold)):
                    yield None
                    continue
                held = batch.sample.rows(at)
                logs = fold_scores(fit, seen, held.X, classes)
                shift = prior_shift(learner, sizes.sum(axis=0), sizes[fold], len(at))
                yield report(HeldOut(model, held, logs, shift, "k-fold", batch.start + at))

        return [each for each in dealt.summed(lambda batch: tuple(scored(*batch))) if each]


def _by_fold(
    folds: int, kind: MomentKind, dealt: Dealt
) -> tuple[tuple[ClassStatistics | None, ...], Array]:
    """Each fold's statistics, and the (folds, K) sizes of its classes."""
    batch, numbers = dealt
    parts = [batch.sample.rows(numbers == fold) for fold in range(folds)]
    each = (replace(ClassStatistics.of(p[:], kind), rows=None) if len(p) else None for p in parts)
    return tuple(each), np.array([part.counts for part in parts])


def _outside(fold: int, dealt: Dealt) -> Sample:
    batch, numbers = dealt
    return batch.sample.rows(numbers != fold)
