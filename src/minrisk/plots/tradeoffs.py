"""One kind of error against another: ROC, cost and error-reject curves."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from minrisk.evaluation.cuts import ErrorReject
from minrisk.evaluation.roc import OperatingPoint, Roc
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.plots import canvas, style
from minrisk.plots.style import GUIDE, Entry, drawn

_STEPS = 2000
_UNIT = (-0.02, 1.02)
_CHOSEN = style.nth(4)
_ON_TOP: dict[str, Any] = {"zorder": 4, "clip_on": False}
_THIN: dict[str, Any] = {"linewidth": 1.1, "linestyle": style.DASHES[2]}


def roc(curve: Roc, point: OperatingPoint | None = None, *, ax: Axes | None = None) -> Axes:
    """The ROC curve and its convex hull, with `point` and its iso-cost line.

    If the curve has a `score_prior`, its scores are taken as log odds, and a ring marks where
    the theoretical Bayes threshold for the point's costs falls.
    """
    _check(curve, point)
    ax, keep, hull = canvas.axes(ax), _visible(curve.fpr, curve.tpr), curve.hull
    name = tr("ROC curve, AUC {auc:.4f}", auc=curve.auc)
    thin = style.nth(1).line() | {"linewidth": 1.2, "zorder": 1.9}
    entries = [
        drawn(ax, "curve", curve.fpr[keep], curve.tpr[keep], name, style.nth(0).line()),
        drawn(ax, "hull", curve.fpr[hull], curve.tpr[hull], tr("convex hull"), thin),
        drawn(ax, "chance", [0, 1], [0, 1], tr("chance"), GUIDE),
    ]
    if point is not None:
        name = tr("chosen threshold {threshold:.4g}", threshold=point.threshold)
        entries.append(_mark(ax, point.fpr, point.tpr, name))
        share = _probability_cost(point)
        name = tr("iso-cost, loss {risk:.4g}", risk=point.risk)
        entries.append(_iso_cost(ax, point.fpr, point.tpr, (share, 1 - share), name))
        if curve.score_prior is not None:
            bayes = curve.at(point.bayes_threshold)
            name = tr("Bayes threshold {threshold:.4g}", threshold=point.bayes_threshold)
            ring = {"marker": "o", "ms": 11, "mfc": "none", "mec": style.INK, "linestyle": "none"}
            entries.append(drawn(ax, "bayes", bayes.fpr, bayes.tpr, name, ring | _ON_TOP))
    ax.set(xlim=_UNIT, ylim=_UNIT, aspect="equal")
    return style.finish(ax, [tr("false-alarm rate (FPR)"), tr("detection rate (TPR)")], entries)


def cost_curve(curve: Roc, point: OperatingPoint | None = None, *, ax: Axes | None = None) -> Axes:
    """Drummond and Holte's curve: the least cost that any cut reaches under each condition.

    `point` becomes a line, marked at its own costs and prior.
    """
    _check(curve, point)
    ax, trivial = canvas.axes(ax), tr("always the same decision")
    x, y = curve.cost_curve()
    entries = [
        drawn(ax, "curve", x, y, tr("best threshold"), style.nth(0).line()),
        drawn(ax, "trivial", [0, 0.5, 1], [0, 0.5, 0], trivial, GUIDE),
    ]
    # A good classifier would lie flat along the axis under the trivial rules' peak.
    top = min(0.5, 2.5 * y.max()) or 0.5
    if point is not None:
        ends, share = [point.fpr, 1 - point.tpr], _probability_cost(point)
        name = tr("fixed threshold {threshold:.4g}", threshold=point.threshold)
        entries.append(drawn(ax, "fixed", [0, 1], ends, name, _CHOSEN.line() | _THIN))
        cost = (1 - share) * ends[0] + share * ends[1]
        ax.plot([share, share], [0, cost], color=_CHOSEN.colour, linewidth=0.6)
        entries.append(_mark(ax, share, cost, tr("operating condition {share:.3g}", share=share)))
        top = max(top, cost)
    ax.set(xlim=(0, 1), ylim=(0, 1.04 * top))
    titles = [tr("probability cost of the positive class"), tr("normalised expected cost")]
    return style.finish(ax, titles, entries)


def error_reject(
    result: ErrorReject, reject_cost: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Errors against rejections, with the cheapest point if an error costs 1."""
    canvas.need(result, ErrorReject, "error_reject")
    best = None if reject_cost is None else result.best(reject_cost)
    ax, x, y = canvas.axes(ax), result.reject_rate, result.error_rate
    keep = _visible(x, -y)
    entries = [drawn(ax, "curve", x[keep], y[keep], tr("error-reject curve"), style.nth(0).line())]
    if reject_cost is not None:
        rejected, wrong = float(x[best]), float(y[best])
        name = tr("{rejected:.1%} rejected, {wrong:.1%} wrong", rejected=rejected, wrong=wrong)
        entries.append(_mark(ax, rejected, wrong, name))
        name = tr("iso-cost, loss {risk:.4g}", risk=wrong + reject_cost * rejected)
        entries.append(_iso_cost(ax, rejected, wrong, (1, -reject_cost), name))
    ax.set(xlim=_UNIT, ylim=np.array([-0.02, 1.05]) * (y[0] or 1))
    return style.finish(ax, [tr("reject rate"), tr("errors as a share of all rows")], entries)


def _check(curve: Roc, point: OperatingPoint | None) -> None:
    canvas.need(curve, Roc, "roc")
    if point is not None and not isinstance(point, OperatingPoint):
        raise InputError("point must be an operating point, such as curve.best(...) returns.")


def _probability_cost(point: OperatingPoint) -> float:
    misses = point.prior * point.miss
    return misses / (misses + (1 - point.prior) * point.false_alarm)


def _visible(x: Array, y: Array) -> Array:
    """Enough indices of a curve that rises in x and y to draw it within a pixel."""
    if len(x) <= _STEPS:
        return np.arange(len(x))
    found = np.concatenate([v.searchsorted(np.linspace(v[0], v[-1], _STEPS)) for v in (x, y)])
    return np.unique(np.concatenate([found, found - 1, [len(x) - 1]]).clip(0, len(x) - 1))


def _mark(ax: Axes, x: float, y: float, name: str) -> Entry:
    return drawn(ax, "point", x, y, name, _CHOSEN.points(7) | {"marker": "o"} | _ON_TOP)


def _iso_cost(ax: Axes, x: float, y: float, along: tuple[float, float], name: str) -> Entry:
    """A line that reaches past the frame on both sides of (x, y)."""
    run, rise = np.outer(along, [-2, 2]) / math.hypot(*along)
    return drawn(ax, "iso-cost", x + run, y + rise, name, _CHOSEN.line() | _THIN)
