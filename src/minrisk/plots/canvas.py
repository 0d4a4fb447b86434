"""Where a figure starts, and how it becomes a file."""

from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from minrisk.files import PathLike, write_bytes
from minrisk.messages import InputError, one_of

SIZE = (6.4, 3.7)
DPI = 200
# Without a date, the same figure gives the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def blank(projection: str | None = None) -> Axes:
    """An axes on a figure of its own that pyplot never sees, for scripts and servers."""
    figure = Figure(figsize=SIZE, layout="compressed")
    FigureCanvasAgg(figure)
    return figure.add_subplot(projection=projection)


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    """`ax`, or a new pyplot axes. An unused axes of the wrong kind is replaced in its place."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=SIZE, layout="compressed").add_subplot(projection=projection)
    if not isinstance(ax, Axes):
        raise InputError("ax must be one matplotlib Axes, not a {kind}.", kind=type(ax).__name__)
    if (ax.name == "3d") == (projection == "3d"):
        return ax
    figure, place = ax.figure, ax.get_subplotspec()
    if ax.has_data() or place is None:
        kind = "3-D" if projection else "2-D"
        raise InputError(
            "This figure is {kind}.", "Pass a {kind} axes, or an empty one.", kind=kind
        )
    ax.remove()
    # The caller may still hand the old axes to `save`.
    ax.set_figure(figure)
    return figure.add_subplot(place, projection=projection)


def need(result: object, kind: type, maker: str) -> None:
    """Refuse to draw anything but what the function `maker` returns."""
    if not isinstance(result, kind):
        raise InputError(
            "Give the result of minrisk.{maker}(...), not a {kind}.",
            maker=maker,
            kind=type(result).__name__,
        )


def render(ax_or_figure: Axes | Figure, format: str = "png") -> bytes:
    """The whole figure as PNG (200 dpi), SVG or PDF."""
    one_of(format, list(_METADATA), "The figure's format")
    if not isinstance(ax_or_figure, Axes | Figure):
        raise InputError(
            "Give a matplotlib Axes or Figure, not a {kind}.", kind=type(ax_or_figure).__name__
        )
    figure = ax_or_figure.get_figure(root=True)
    if figure is None:
        raise InputError("This axes was removed from its figure.", "Give the figure.")
    content = BytesIO()
    figure.savefig(content, format=format, dpi=DPI, metadata=_METADATA[format])
    return content.getvalue()


def save(ax_or_figure: Axes | Figure, path: PathLike) -> None:
    """Write the figure, whole or not at all. The extension (.png if none) gives the format."""
    write_bytes(path, render(ax_or_figure, Path(path).suffix[1:].lower() or "png"))
