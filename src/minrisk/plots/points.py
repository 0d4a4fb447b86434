"""Rows as markers, and the range that shows them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.inputs.labels import Label
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.inputs.values import finite_array
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.plots import style
from minrisk.plots.style import Entry

MOST_MARKERS = 2000
MOST_NUMBERED = 12


def table(schema: Schema, X: Any) -> Array:
    """`X` as (n, d) numbers in the schema's order; no rows for None."""
    if X is None:
        return np.empty((0, schema.size))
    rows = schema.rows(X)
    schema.refuse_infinity(rows)
    return np.asarray(rows[:], dtype=np.float64)


def decided(model: BayesModel, rows: Array, loss: Loss | None) -> Array:
    """The index of the action for rows that `table` made."""
    return model.scores(Encoded(rows, model.schema)).choose(model.policy(loss))


def thinned(rows: Array, groups: Array) -> Array:
    """The indices of complete rows to draw: a seeded share in which small groups survive."""
    complete = np.flatnonzero(~np.isnan(rows).any(axis=1))
    if len(complete) <= MOST_MARKERS:
        return complete
    counts = np.bincount(groups[complete])
    chance = np.maximum(MOST_MARKERS / len(complete), 30 / np.maximum(counts, 1))
    # Data simulated from a common seed such as 0 would share these draws, and bias the sample.
    draws = np.random.default_rng(0x7468696E).random(len(complete))
    return complete[draws < chance[groups[complete]]]


def shown_note(shown: int, total: int) -> list[Entry]:
    """A legend entry that says how many rows are shown, if some are not."""
    text = tr("{shown:,} of {total:,} rows shown", shown=shown, total=total)
    return [(style.key(linestyle="none"), text)] if shown < total else []


def scatter(ax: Axes, rows: Array, codes: Array, classes: Sequence[Label]) -> list[Entry]:
    """Draw labelled rows in two or three dimensions."""
    keep = thinned(rows, codes)
    entries: list[Entry] = []
    looks, size = style.of_classes(classes), 5 if len(keep) < 500 else 3
    present = np.unique(codes[keep])
    # Too many classes cannot be told apart, so a few stand out and the others are grey.
    named = present if len(present) <= style.MOST_ENTRIES else present[: len(style.COLOURS)]
    for k in named:
        look = looks[k].points(size if named is present else 5)
        ax.plot(*rows[keep[codes[keep] == k]].T, **look, gid="samples")
        entries.append((style.key(**looks[k].points()), style.class_text(classes[k])))
    if more := len(present) - len(named):
        grey: dict[str, Any] = {"color": "#CCCCCC", "ls": "none", "marker": ".", "ms": 3, "mew": 0}
        others = rows[keep[codes[keep] > named[-1]]]
        ax.plot(*others.T, **grey, zorder=1.5, gid="samples")
        entries.append((style.key(**grey | {"ms": 8}), tr("and {count} more", count=more)))
    return entries + shown_note(len(keep), len(rows))


def queried(
    ax: Axes, rows: Array, chosen: Array, actions: Sequence[Label], classes: Sequence[Label]
) -> list[Entry]:
    """Draw rows to classify, outlined and marked by decision; a few are numbered from 1."""
    keep, looks = thinned(rows, chosen), style.styles(actions, classes)
    entries: list[Entry] = []
    for a in np.unique(chosen[keep]):
        look = looks[a].points(8 if len(keep) <= 50 else 4.5, "black")
        (marks,) = ax.plot(*rows[keep[chosen[keep] == a]].T, **look, zorder=4, gid="queries")
        decision = style.decision_text(actions[a], classes)
        entries.append((marks, tr("query: {decision}", decision=decision)))
    for i in keep if len(keep) <= MOST_NUMBERED else ():
        halo = [withStroke(linewidth=2, foreground="white")]
        words = {"va": "center", "zorder": 5, "path_effects": halo, **style.literal(style.SMALL)}
        # Leading spaces are the one offset that also works in three dimensions.
        ax.text(*rows[i], s=f"   {i + 1}", **words)  # type: ignore[misc]
    return entries + shown_note(len(keep), len(rows))


def bulk(model: BayesModel) -> Array:
    """Rows that span nearly all of every class, or without densities the class means."""
    if model.training and not model.source.densities:
        reach = np.ptp(means := model.training.means, axis=0)
        return np.concatenate([means - reach, means + reach])
    spans = [np.empty((0, model.schema.size))]
    for density in model.source.densities:
        try:
            uniform = np.random.default_rng(0).random((4000, density.draws))
            cuts = np.quantile(density.from_uniform(uniform), [0.004, 0.996, 0.1, 0.9], axis=0)
            # Heavy tails would squeeze everything else into a line.
            reach = 1.5 * (cuts[3] - cuts[2]) + density.discrete
            spans.append(cuts[:2].clip(cuts[2] - reach, cuts[3] + reach))
        except InputError:
            if density.size > 1:
                raise InputError(
                    "These densities give no range to draw.", "Pass `limits`."
                ) from None
            marks = density.landmarks()
            height = density.logpdf(marks)
            spans.append(marks[height > height[np.isfinite(height)].max() - 5, None])
    return np.concatenate(spans)


def extent(*tables: Array, margin: float = 0.06) -> Array:
    """The (d, 2) range of these rows, with a margin."""
    columns = np.concatenate(tables).T
    if np.isnan(columns).all(axis=1).any():
        raise InputError("A feature has no values to draw.", "Give rows that have every feature.")
    low, high = np.array([(np.nanmin(column), np.nanmax(column)) for column in columns]).T
    pad = np.where(high > low, margin * (high - low), 0.5)
    return np.column_stack([low - pad, high + pad])


def checked_limits(limits: Any, size: int) -> Array:
    """The user's limits as (size, 2)."""
    box = np.atleast_2d(finite_array(limits, "limits"))
    if box.shape != (size, 2) or (box[:, 0] >= box[:, 1]).any():
        form = "(low, high)" if size == 1 else "((left, right), (bottom, top))"
        raise InputError(
            "`limits` cannot be {limits!r}.",
            "Give {form} in rising order.",
            form=form,
            limits=limits,
        )
    return box


def name_categories(ax: Axes, schema: Schema) -> None:
    """Put the values of categorical features on their axes."""
    for j, values in schema.categories.items():
        labels = [style.tick_text(value) for value in values]
        getattr(ax, f"{'xyz'[j]}axis").set_ticks(range(len(values)), labels)
