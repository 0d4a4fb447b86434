"""How far each class is from a Gaussian."""

from matplotlib.axes import Axes

from minrisk.evaluation.assumptions import GaussianCheck
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.plots import canvas, style
from minrisk.plots.style import drawn


def qq(check: GaussianCheck, *, ax: Axes | None = None) -> Axes:
    """Each class's sorted squared Mahalanobis distances against those of a Gaussian.

    Points that curve above the line mean heavy tails or outliers.
    """
    canvas.need(check, GaussianCheck, "check_gaussian")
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
    entries.append(drawn(ax, "gaussian", ends, ends, tr("exactly Gaussian"), style.GUIDE))
    titles = [tr("quantile expected of a Gaussian"), tr("squared Mahalanobis distance")]
    return style.finish(ax, titles, entries)
