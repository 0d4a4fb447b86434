"""Figures of evaluations: ROC, cost and reject curves, reliability, moving priors, Q-Q plots."""

import math
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from minrisk.decision.capacity import Allocation
from minrisk.decision.regions import Region
from minrisk.evaluation.assumptions import GaussianCheck
from minrisk.evaluation.calibration import Calibration
from minrisk.evaluation.cuts import ErrorReject
from minrisk.evaluation.roc import OperatingPoint, Roc
from minrisk.evaluation.sensitivity import PriorSensitivity
from minrisk.inputs.labels import Label, label_text, position, sorted_labels
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.plots import canvas, points, style
from minrisk.plots.curves import Limits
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

    Parameters
    ----------
    curve : Roc
    point : OperatingPoint, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    _need_roc(curve, point)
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
        name = tr("iso-cost, loss {risk:.4g}", risk=point.expected_risk)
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

    Parameters
    ----------
    curve, point, ax
        As in `roc`. The point becomes a line, marked at its own costs and prior.

    Returns
    -------
    Axes
    """
    _need_roc(curve, point)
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
    """Errors against rejections, with the cheapest point if an error costs 1.

    Parameters
    ----------
    result : ErrorReject
    reject_cost : float, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(result, ErrorReject, "minrisk.error_reject")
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


def capacity(allocation: Allocation, action: Label = None, *, ax: Axes | None = None) -> Axes:
    """The expected loss of all rows against the places for an action.

    Parameters
    ----------
    allocation : Allocation
    action : label, optional
        By default the first with a limit.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(allocation, Allocation, "BayesModel.allocate")
    actions = allocation.actions
    a = next(iter(allocation.limits), 0) if action is None else position(action, actions, "action")
    ax, (sizes, risks) = canvas.axes(ax), allocation.curve(actions[a])
    entries = [drawn(ax, "curve", sizes, risks, tr("cheapest decisions"), style.nth(0).line())]
    if (places := allocation.limits.get(a)) is not None:
        name = tr("{places:,} places, loss {risk:,.6g}", places=places, risk=allocation.risk)
        entries.append(_mark(ax, places, allocation.risk, name))
    across = tr("places for {action}", action=style.class_text(actions[a]))
    return style.finish(ax, [across, tr("expected loss of all rows")], entries)


def reliability(calibration: Calibration, *, ax: Axes | None = None) -> Axes:
    """The observed share in each bin against its mean posterior, with the tails spread out.

    Parameters
    ----------
    calibration : Calibration
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(calibration, Calibration, "minrisk.calibration")
    ax, look, x = canvas.axes(ax), style.nth(0), calibration.predicted
    # The square root's arcsine opens both ends as log odds would, and still has room for 0 and 1.
    scale = (lambda p: np.arcsin(np.sqrt(np.clip(p, 0, 1))), lambda t: np.sin(t) ** 2)
    ax.set_xscale("function", functions=scale)
    ax.set_yscale("function", functions=scale)
    bars = ax.vlines(x, *calibration.intervals.T, color=look.tint(0.55), gid="intervals")
    bars.set(clip_on=False, zorder=3)
    dots = look.points() | _ON_TOP
    entries: list[Entry] = [
        drawn(ax, "observed", x, calibration.observed, tr("rows of like posterior"), dots),
        (bars, tr("{level:.0%} interval", level=calibration.level)),
        drawn(ax, "calibrated", [0, 1], [0, 1], tr("perfectly calibrated"), GUIDE),
    ]
    ticks = [0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.set(xlim=(0, 1), ylim=(0, 1), box_aspect=1)
    ax.spines[["left", "bottom"]].set_position(("outward", 6))
    stated = tr("mean posterior, all classes pooled")
    if calibration.positive is not None:
        stated = tr("mean posterior P({label} | x)", label=label_text(calibration.positive))
    return style.finish(ax, [stated, tr("observed share")], entries)


def _need_roc(curve: Roc, point: OperatingPoint | None) -> None:
    canvas.need(curve, Roc, "minrisk.roc")
    canvas.need(point, OperatingPoint | None, "curve.best")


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


def prior_risk(sensitivity: PriorSensitivity, *, ax: Axes | None = None) -> Axes:
    """The least risk at each true prior, and what keeping the model's rule adds to it.

    Parameters
    ----------
    sensitivity : PriorSensitivity
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(sensitivity, PriorSensitivity, "minrisk.prior_sensitivity")
    ax, x = canvas.axes(ax), sensitivity.priors
    best, fixed, look = sensitivity.bayes_risk, sensitivity.fixed_risk, style.nth(1)
    shade = ax.fill_between(x, best, fixed, color=look.tint(0.25), linewidth=0, gid="regret")
    entries = [
        drawn(ax, "curve", x, best, tr("Bayes risk at the true prior"), style.nth(0).line()),
        drawn(ax, "fixed", x, fixed, tr("risk of the fixed rule"), look.line()),
        (shade, tr("cost of a wrong prior")),
    ]
    ax.set_ylim(bottom=min(0, best.min()))
    return _against_prior(ax, sensitivity, tr("expected loss"), entries)


def prior_boundary(
    sensitivity: PriorSensitivity, *, limits: Limits = None, ax: Axes | None = None
) -> Axes:
    """One feature: the decision regions at each prior.

    Parameters
    ----------
    sensitivity : PriorSensitivity
    limits : (low, high) of the feature, optional
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(sensitivity, PriorSensitivity, "minrisk.prior_sensitivity")
    if (regions := sensitivity.regions) is None:
        raise InputError(
            "This figure needs a model of one numeric feature.", "Use plots.prior_risk."
        )
    low, high = _range(regions) if limits is None else points.checked_limits(limits, 1)[0]
    ax, priors = canvas.axes(ax), sensitivity.priors
    actions = sorted_labels({part.action for row in regions for part in row})
    looks = dict(zip(actions, style.styles(actions, sensitivity.classes), strict=True))
    entries: list[Entry] = [
        (Patch(color=look.tint(0.3)), style.decision_text(action, sensitivity.classes))
        for action, look in looks.items()
    ]
    borders = np.concatenate([[0], (priors[1:] + priors[:-1]) / 2, [1]])
    lines = []
    # Boundaries can be joined only across priors that have the same sequence of actions.
    for order, run in groupby(range(len(priors)), lambda i: [p.action for p in regions[i]]):
        index = list(run)
        x = np.concatenate([[borders[index[0]]], priors[index], [borders[index[-1] + 1]]])
        cuts = np.array([_cuts(regions[i]) for i in [index[0], *index, index[-1]]]).T
        edges = [np.minimum(low, cuts.min(initial=low)), *cuts, cuts.max(initial=high)]
        for action, (below, above) in zip(order, pairwise(edges), strict=True):
            ax.fill_between(x, below, above, color=looks[action].tint(0.3), linewidth=0.3)
        for cut in cuts:
            lines += ax.plot(x, cut, color=style.INK, linewidth=1.2, gid="boundary")
    entries += [(line, tr("decision boundary")) for line in lines[:1]]
    ax.set_ylim(low, high)
    return _against_prior(ax, sensitivity, sensitivity.feature, entries)


def _cuts(row: list[Region]) -> Array:
    return np.array([part.low for part in row[1:]])


def _range(regions: list[list[Region]]) -> tuple[float, float]:
    cuts = np.concatenate([_cuts(row) for row in regions])
    low, high = (cuts.min(), cuts.max()) if len(cuts) else (0, 0)
    margin = 0.15 * (high - low) or abs(low) or 1
    return low - margin, high + margin


def _against_prior(
    ax: Axes, sensitivity: PriorSensitivity, title: str, entries: list[Entry]
) -> Axes:
    assumed = ax.axvline(sensitivity.assumed, **GUIDE, gid="assumed")
    entries.append((assumed, tr("assumed prior {prior:.3g}", prior=sensitivity.assumed)))
    ax.set_xlim(0, 1)
    name = tr("prior probability P({label})", label=label_text(sensitivity.positive))
    return style.finish(ax, [name, title], entries)


def qq(check: GaussianCheck, *, ax: Axes | None = None) -> Axes:
    """Each class's sorted squared Mahalanobis distances against those of a Gaussian.

    Points that curve above the line mean heavy tails or outliers.

    Parameters
    ----------
    check : GaussianCheck
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    canvas.need(check, GaussianCheck, "minrisk.check_gaussian")
    shown = [(k, one) for k, one in enumerate(check.classes) if len(one.distances)]
    if not shown:
        raise InputError(
            "No class has enough complete rows for a Q-Q figure.", "Use fewer columns."
        )
    ax, entries = canvas.axes(ax), []
    looks = style.of_classes([one.label for one in check.classes])
    for k, one in shown:
        name, look = style.class_text(one.label), looks[k].points(4, "none")
        entries.append(drawn(ax, "distances", one.expected, one.distances, name, look))
    ends = [0, max(one.expected[-1] for _, one in shown)]
    entries.append(drawn(ax, "gaussian", ends, ends, tr("exactly Gaussian"), GUIDE))
    titles = [tr("quantile expected of a Gaussian"), tr("squared Mahalanobis distance")]
    return style.finish(ax, titles, entries)
