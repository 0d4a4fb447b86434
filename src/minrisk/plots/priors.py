"""How the risk and the boundary move with a prior."""

from itertools import groupby, pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from minrisk.decision.regions import Region
from minrisk.evaluation.sensitivity import PriorSensitivity
from minrisk.inputs.labels import label_text, sorted_labels
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.numerics import Array
from minrisk.plots import canvas, points, style
from minrisk.plots.curves import Limits
from minrisk.plots.style import Entry, drawn


def prior_risk(sensitivity: PriorSensitivity, *, ax: Axes | None = None) -> Axes:
    """The least risk at each true prior, and what keeping the model's rule adds to it."""
    canvas.need(sensitivity, PriorSensitivity, "prior_sensitivity")
    ax, x = canvas.axes(ax), sensitivity.priors
    best, fixed, look = sensitivity.bayes_risk, sensitivity.fixed_risk, style.nth(1)
    shade = ax.fill_between(x, best, fixed, color=look.tint(0.25), linewidth=0, gid="regret")
    entries = [
        drawn(ax, "curve", x, best, tr("Bayes risk at the true prior"), style.nth(0).line()),
        drawn(ax, "fixed", x, fixed, tr("risk of the fixed rule"), look.line()),
        (shade, tr("cost of a wrong prior")),
    ]
    ax.set_ylim(bottom=min(0, best.min()))
    return _finish(ax, sensitivity, tr("expected loss"), entries)


def prior_boundary(
    sensitivity: PriorSensitivity, *, limits: Limits = None, ax: Axes | None = None
) -> Axes:
    """One feature: the decision regions at each prior. `limits` is the feature's range."""
    canvas.need(sensitivity, PriorSensitivity, "prior_sensitivity")
    if (regions := sensitivity.regions) is None:
        raise InputError(
            "This figure needs a model of one numeric feature.", "Use plots.prior_risk."
        )
    low, high = _range(regions) if limits is None else points.checked_limits(limits, 1)[0]
    ax, priors = canvas.axes(ax), sensitivity.priors
    actions = sorted_labels({part.action for row in regions for part in row})
    looks = dict(zip(actions, style.styles(actions, sensitivity.classes), strict=True))
    entries: list[Entry] = [
        (Patch(color=look.tint(0.3)), style.decision_text(action)) for action, look in looks.items()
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
    return _finish(ax, sensitivity, sensitivity.feature, entries)


def _cuts(row: list[Region]) -> Array:
    return np.array([part.low for part in row[1:]])


def _range(regions: list[list[Region]]) -> tuple[float, float]:
    cuts = np.concatenate([_cuts(row) for row in regions])
    low, high = (cuts.min(), cuts.max()) if len(cuts) else (0, 0)
    margin = 0.15 * (high - low) or abs(low) or 1
    return low - margin, high + margin


def _finish(ax: Axes, sensitivity: PriorSensitivity, title: str, entries: list[Entry]) -> Axes:
    assumed = ax.axvline(sensitivity.assumed, **style.GUIDE, gid="assumed")
    entries.append((assumed, tr("assumed prior {prior:.3g}", prior=sensitivity.assumed)))
    ax.set_xlim(0, 1)
    name = tr("prior probability P({label})", label=label_text(sensitivity.positive))
    return style.finish(ax, [name, title], entries)
