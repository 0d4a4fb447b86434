"""The errors of the candidates of a comparison."""

from collections.abc import Sequence
from numbers import Real

import numpy as np
from matplotlib.axes import Axes

from minrisk.evaluation.validation import Candidate, candidate_names, varied_options
from minrisk.language import tr
from minrisk.plots import canvas, style


def comparison(candidates: Sequence[Candidate], *, ax: Axes | None = None) -> Axes:
    """Errors as curves over the one number that varies, or else side by side.

    Parameters
    ----------
    candidates : sequence of Candidate
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, curves = canvas.axes(ax), {}
    curves[tr("Held-out error rate")] = [c.error for c in candidates]
    curves[tr("Training error rate")] = [c.training_error for c in candidates]
    if candidates[0].evaluation.priced:
        curves[tr("Mean loss")] = [c.mean_loss for c in candidates]
    if option := _only_number(candidates):
        x = np.array([c.options[option] for c in candidates], dtype=float)
        ax.set_xscale("log" if x.max() >= 50 * x.min() > 0 else "linear")
        if len(x) <= 12:
            ax.set_xticks(x, [f"{value:g}" for value in x])
            ax.minorticks_off()
    else:
        x, names = np.arange(len(candidates)), map(style.tick_text, candidate_names(candidates))
        ax.set_xticks(x, list(names), rotation=30, ha="right")
    order, entries = x.argsort(), []
    for k, (name, values) in enumerate(curves.items()):
        look = style.nth(k).points() | (style.nth(k).line() if option else {})
        entries.append(style.drawn(ax, name, x[order], np.take(values, order), name, look))
    ax.set_ylim(bottom=min(0, *map(min, curves.values())) - ax.get_ylim()[1] / 40)
    title = tr("mean per row") if len(curves) > 2 else tr("Error rate")
    return style.finish(ax, [option or "", title], entries)


def _only_number(candidates: Sequence[Candidate]) -> str | None:
    """The option in which alone the candidates differ, if its values are numbers."""
    varied = varied_options(candidates)
    if len(varied) != 1 or len({(c.density, c.features) for c in candidates}) > 1:
        return None
    return varied[0] if all(isinstance(c.options[varied[0]], Real) for c in candidates) else None
