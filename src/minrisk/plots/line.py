"""Decisions along one axis: intervals, their boundaries, and a lane of samples per action."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.regions import Region
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.numerics import Array
from minrisk.plots import points, style
from minrisk.plots.style import Entry

_RING = {"marker": "o", "ms": 11, "mfc": "none", "mec": "black", "mew": 1.1, "linestyle": "none"}
_LANE = 0.075
_MOST_LANES = 5


def mark_decisions(
    ax: Axes,
    model: BayesModel,
    loss: Loss | None,
    intervals: Sequence[Region],
    rows: Array,
    box: Array,
    *,
    numbered: bool = False,
) -> list[Entry]:
    """Draw the rule and `rows` on `ax`; `box` holds the x range and the range of the curves."""
    (left, right), (bottom, top) = box
    actions = model.policy(loss).actions
    looks = style.styles(actions, model.classes)
    visible = [part for part in intervals if part.high > left and part.low < right]
    for low, high, action in visible:
        tint = looks[actions.index(action)].tint()
        ax.axvspan(max(low, left), min(high, right), color=tint, linewidth=0, zorder=0)

    scores, policy = model.scores(Encoded(rows, model.schema)), model.policy(loss)
    chosen, flipped = scores.choose(policy), np.zeros(len(rows), dtype=bool)
    flipped[scores.flips(policy).rows] = True
    inside = np.where((rows >= left) & (rows <= right), rows, np.nan)
    keep = points.thinned(inside, 2 * chosen + flipped)
    used, lanes = np.unique(chosen[keep], return_inverse=True)
    step = (top - bottom) * _LANE * (1.6 if numbered else 1)
    heights = bottom - step * (0.9 + lanes % _MOST_LANES)
    x = rows[keep, 0]

    entries: list[Entry] = []
    for a, (action, look) in enumerate(zip(actions, looks, strict=True)):
        handle = [Patch(color=look.tint())] if any(p.action == action for p in visible) else []
        if a in used:
            mine = chosen[keep] == a
            marks = ax.plot(x[mine], heights[mine], **look.points(6), zorder=3, gid="samples")
            if len(keep) > 200:
                marks[0].set_markeredgewidth(0)
            entries.append(((*handle, *marks), style.decision_text(action, policy.classes)))
        elif handle:
            entries.append((handle[0], style.decision_text(action, policy.classes)))
    if (ringed := flipped[keep]).any():
        (rings,) = ax.plot(x[ringed], heights[ringed], **_RING, zorder=2.5, gid="flips")  # type: ignore[arg-type]
        entries.append((rings, tr("differs from the minimum-error decision")))
    if numbered and len(keep) <= points.MOST_NUMBERED:
        for i, at, height in zip(keep, _apart(x, left, right, 0.03), heights, strict=True):
            ax.text(at, height + 0.2 * step, str(i + 1), ha="center", **style.literal(style.SMALL))

    floor = heights.min() - 0.7 * step if len(keep) else bottom
    if len(keep):
        ax.axhline(bottom, color="#999999", linewidth=0.6, zorder=1)
    whole = any(bar.get_gid() == "counts" for bar in ax.patches)
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(bottom, top))
    ax.set_yticks(ticks[(ticks >= bottom) & (ticks <= top + 0.04 * (top - bottom))])
    ax.set(xlim=(left, right), ylim=(floor, top + 0.05 * (top - bottom)))
    entries += _boundaries(ax, np.array([part.low for part in visible[1:]]), left, right)
    return entries + points.shown_note(len(keep), len(rows))


def _boundaries(ax: Axes, cuts: Array, left: float, right: float) -> list[Entry]:
    if not len(cuts):
        return []
    lines = [ax.axvline(cut, color=style.INK, linewidth=0.8, gid="boundary") for cut in cuts]
    # Digits follow the range shown, so that an offset or a tiny unit hides nothing.
    decimals = 3 - math.floor(math.log10((right - left) / 2))
    plain = -3 <= decimals <= 7
    digits = max(3, decimals + math.ceil(math.log10(max(abs(left), abs(right)))))
    form = f"z.{max(decimals, 0)}f" if plain else f".{digits}g"
    texts = [format(cut, form).replace("-", "−").replace("e−", "e-") for cut in cuts]
    width = 0.021 * (max(map(len, texts)) + 1)
    upright = width * len(cuts) > 0.95
    if len(cuts) <= 20:
        places = _apart(cuts, left, right, 0.045 if upright else width)
        for cut, place, text in zip(cuts, places, texts, strict=True):
            ax.annotate(
                text,
                (cut, 1),
                (place, 1.035),
                xycoords=ax.get_xaxis_transform(),
                ha="center",
                va="bottom",
                rotation=90 * upright,
                annotation_clip=False,
                arrowprops={"arrowstyle": "-", "lw": 0.5, "shrinkB": 0, "relpos": (0.5, 0)},
                **style.literal(style.SMALL),
            )
    return [(lines[0], tr("decision boundary"))]


def _apart(x: Array, left: float, right: float, share: float) -> Array:
    """Places near `x` that are at least a `share` of the range apart."""
    order = np.argsort(x)
    steps = share * (right - left) * np.arange(len(x))
    slack = x[order] - steps
    middle = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    places = np.empty(len(x))
    places[order] = np.clip(middle, left, right - steps.max(initial=0)) + steps
    return places
