"""Estimates of one class's density."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from minrisk.language import tr
from minrisk.methods.single_class import DensityEstimate
from minrisk.numerics import Array
from minrisk.plots import canvas, style

_MOST_MARKED = 2_000


def estimates(
    found: Sequence[DensityEstimate], X: Array, features: Sequence[str], *, ax: Axes | None = None
) -> Axes:
    """Curves over one feature or contours over two, with the (n, d) rows `X` marked."""
    ax, margin = canvas.axes(ax), np.where(span := np.ptp(X, axis=0), span / 4, 1)
    steps = 801 if len(features) == 1 else 101
    ticks = np.linspace(X.min(axis=0) - margin, X.max(axis=0) + margin, steps).T
    grid = np.stack(np.meshgrid(*ticks), axis=-1)
    points, marked = grid.reshape(-1, len(features)), X[:: 1 + len(X) // _MOST_MARKED]
    heights = [estimate.pdf(points).reshape(grid.shape[:-1]) for estimate in found]
    # k / nV has poles, which would flatten every other curve.
    peaks = [
        np.quantile(height, 0.98, method="lower") if estimate.neighbours else height.max()
        for estimate, height in zip(found, heights, strict=True)
    ]
    top = max((peak for peak in peaks if 0 < peak < np.inf), default=1)
    entries: list[style.Entry] = []
    for k, (estimate, height) in enumerate(zip(found, heights, strict=True)):
        look, height = style.nth(k), np.minimum(height, 100 * top)
        if len(features) == 1:
            ax.plot(ticks[0], height, **look.line())
        else:
            levels = min(peaks[k] or top, top) * np.array([0.2, 0.5, 0.8])
            ax.contour(*ticks, height, levels, colors=look.colour, linestyles=[look.dash])
        entries.append((style.key(**look.line()), estimate.name))
    rows = {"color": style.INK, "linestyle": "none", "marker": "|" if len(features) == 1 else "."}
    second = marked[:, 1] if len(features) > 1 else np.zeros(len(marked))
    entries.append(style.drawn(ax, "rows", marked[:, 0], second, tr("the rows"), rows))
    if len(features) == 1:
        ax.set_ylim(-0.04 * top, 1.25 * top)
    return style.finish(ax, [*features, "p(x)"][:2], entries)
