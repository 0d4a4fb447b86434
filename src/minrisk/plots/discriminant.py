"""Fisher's discriminant: the direction among the data, and the data along the direction."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from minrisk.inputs.labels import encode
from minrisk.inputs.matrix import Encoded
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.methods.fisher import Fisher
from minrisk.numerics import Array
from minrisk.plots import canvas, points, style
from minrisk.plots.line import mark_decisions
from minrisk.plots.style import Entry


def fisher_scatter(
    result: Fisher, X: Any, y: Any, *, queries: Any = None, ax: Axes | None = None
) -> Axes:
    """Rows of two or three features, with Fisher's direction through their mean.

    Three features are seen along the separating plane. An empty 2-D `ax` is replaced by a 3-D
    one, which is returned.

    Parameters
    ----------
    result : Fisher
    X : (n, d) array or data frame
    y : (n,) labels
    queries : (m, d) array or data frame, optional
        Rows to classify.
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rows, codes, asked = _inputs(result, X, y, queries)
    if (size := len(result.features)) not in (2, 3):
        raise InputError(
            "A scatter shows two or three features, and this result has {size}.",
            "Use plots.projection, which takes any number.",
            size=size,
        )
    box = points.extent(rows, asked, result.means)
    spans = np.ptp(box, axis=1)
    # One scale keeps angles true, unless the units are too different to share it.
    same_scale = spans.max() < 4 * spans.min()
    if same_scale and size == 3:
        # A flat box would leave no room for its ticks.
        box += np.outer(np.maximum(0.6 * spans.max() - spans, 0), [-0.5, 0.5])
        spans = np.ptp(box, axis=1)
    ax = canvas.axes(ax, "3d" if size == 3 else None)
    ax.set(**{f"{name}lim": limits for name, limits in zip("xyz", box, strict=False)})
    sides = spans if same_scale else np.ones(size)
    eye = _face(ax, result, spans, sides) if size == 3 else None
    if size == 2 and same_scale:
        ax.set_aspect("equal")
    entries = points.scatter(ax, rows, codes, result.classes)
    centre = result.statistics.moments.centre
    for j, direction in enumerate(result.directions.T[:2]):
        with np.errstate(divide="ignore"):
            reach = np.sort((box - centre[:, None]) / direction[:, None])
        ends = centre + 0.95 * np.outer([reach[:, 0].max(), reach[:, 1].min()], direction)
        look = {"color": style.INK, "linestyle": style.nth(j).dash, "linewidth": 1.4}
        (drawn,) = ax.plot(*ends.T, **look, gid="direction")
        _arrowhead(ax, ends, eye, spans / sides)
        entries.append((drawn, _direction_name(result, j)))
    entries += _queries(ax, result, asked, asked)
    return style.finish(ax, result.features, entries)


def projection(
    result: Fisher, X: Any, y: Any, *, queries: Any = None, ax: Axes | None = None
) -> Axes:
    """Each class's histogram along Fisher's direction, with the thresholds.

    With two directions or more, it is a scatter on the first two.

    Parameters
    ----------
    result, X, y, queries, ax
        As in `fisher_scatter`.

    Returns
    -------
    Axes
    """
    rows, codes, asked = _inputs(result, X, y, queries)
    along, asked_along = (
        result.project(Encoded(part, result.statistics.schema)) for part in (rows, asked)
    )
    ax = canvas.axes(ax)
    if along.shape[1] > 1:
        entries = points.scatter(ax, along[:, :2], codes, result.classes)
        entries += _queries(ax, result, asked, asked_along[:, :2])
        return style.finish(ax, [_direction_name(result, j) for j in (0, 1)], entries)
    intervals = result.regions()
    low, high = points.extent(along, asked_along, margin=0.3)[0]
    cuts = np.array([part.low for part in intervals if low < part.low < high])
    limits = points.extent(along, asked_along, cuts[:, None], margin=0.1)[0]
    entries, top = _histograms(ax, result, along[:, 0], codes, cuts)
    box = np.array([limits, (0, top)])
    model = result.projected_model
    entries += mark_decisions(ax, model, None, intervals, asked_along, box, numbered=True)
    return style.finish(ax, [tr("projection on Fisher's direction"), tr("samples")], entries)


def _inputs(result: Fisher, X: Any, y: Any, queries: Any) -> tuple[Array, Array, Array]:
    canvas.need(result, Fisher, "minrisk.fisher")
    rows, asked = (points.table(result.statistics.schema, part) for part in (X, queries))
    return rows, encode(y, len(rows)).codes_in(result.classes), asked


def _direction_name(result: Fisher, j: int) -> str:
    if len(result.criteria) == 1:
        return tr("Fisher's direction")
    return tr("Fisher's direction {number} ({share:.1%})", number=j + 1, share=result.explained[j])


def _arrowhead(ax: Axes, ends: Array, eye: Array | None, units: Array) -> None:
    """Without it, the direction is easily taken for a boundary."""
    step = 0.05 * (ends[1] - ends[0])
    if eye is None:
        head = {"arrowstyle": "->", "color": style.INK, "shrinkB": 0, "mutation_scale": 14}
        ax.annotate("", tuple(ends[1]), tuple(ends[1] - step), arrowprops=head | {"lw": 1.4})
    else:
        # The barbs face the viewer; those of `quiver` can be edge-on.
        barb = 0.4 * np.cross(eye, step / units) * units
        outline = ends[1] + np.array([barb - step, 0 * step, -barb - step])
        ax.plot(*outline.T, color=style.INK, linewidth=1.4)


def _queries(ax: Axes, result: Fisher, asked: Array, places: Array) -> list[Entry]:
    if not len(asked):
        return []
    chosen = points.decided(result.model, asked, None)
    return points.queried(ax, places, chosen, result.classes, result.classes)


def _histograms(
    ax: Axes, result: Fisher, values: Array, codes: Array, cuts: Array
) -> tuple[list[Entry], float]:
    width = (np.ptp(values) or 1) / np.clip(2 * np.sqrt(len(values)), 8, 60)
    # A bin's edge lies on the threshold, so that no bar straddles it.
    anchor = cuts[np.abs(cuts - values.mean()).argmin()] if len(cuts) else values.min()
    bins = np.floor((values - anchor) / width).astype(int)
    first, count = bins.min(), np.ptp(bins) + 1
    edges = anchor + width * (first + np.arange(count + 1))
    entries: list[Entry] = []
    top, looks = 1, style.of_classes(result.classes)
    for k in np.flatnonzero(np.bincount(codes)).tolist():
        look, heights = looks[k], np.bincount(bins[codes == k] - first, minlength=count)
        bars = ax.stairs(heights, edges, fill=True, hatch=look.hatch, gid="counts")
        bars.set(facecolor=to_rgba(look.colour, 0.3), edgecolor=look.colour, linewidth=1)
        bars.set(hatchcolor=look.colour, hatch_linewidth=0.6)
        entries.append((bars, style.class_text(result.classes[k])))
        top = max(top, heights.max())
    return entries, top


def _face(ax: Any, result: Fisher, spans: Array, sides: Array) -> Array:
    """Look along the separating planes, with all axes readable. Returns the line of sight."""
    elevation, azimuth = (a.ravel() for a in np.meshgrid(np.arange(8, 41), np.arange(-180, 180)))
    up, around = np.radians(elevation), np.radians(azimuth)
    eyes = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    normals = result.directions * (spans / sides)[:, None]
    hidden = (eyes @ (normals / np.linalg.norm(normals, axis=0))) ** 2 @ result.explained
    awkward = 0.05 * np.cos(2 * around) ** 4 + 0.1 * (up - 0.35) ** 2
    best = (hidden + awkward).argmin()
    ax.set_proj_type("ortho")
    ax.view_init(elevation[best], azimuth[best])
    ax.set_box_aspect(sides, zoom=0.92)
    ax.locator_params(nbins=4)
    ax.tick_params(pad=0)
    ax.grid(False)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_pane_color((0.96, 0.96, 0.96, 1))
        axis.pane.set_edgecolor("#BBBBBB")
        axis.labelpad = -2
    return eyes[best]
