"""Where a figure starts, and how it becomes a file."""

from io import BytesIO
from pathlib import Path
from types import UnionType
from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from minrisk.files import PathLike, write_bytes
from minrisk.messages import InputError, Message, one_of

SIZE = (6.4, 3.7)
DPI = 200
# Without a date, the same figure gives the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def blank(projection: str | None = None) -> Axes:
    """An axes on a figure of its own that pyplot never sees, for scripts and servers.

    Parameters
    ----------
    projection : "3d", optional

    Returns
    -------
    Axes
    """
    figure = Figure(figsize=SIZE, layout="compressed")
    FigureCanvasAgg(figure)
    return figure.add_subplot(projection=projection)


def axes(ax: Axes | None, projection: str | None = None) -> Axes:
    """`ax`, or a new pyplot axes. An unused axes of the wrong kind is replaced in its place."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.figure(figsize=SIZE, layout="compressed").add_subplot(projection=projection)
    need(ax, Axes, Message("one matplotlib Axes as `ax`"))
    if (ax.name == "3d") == (projection == "3d"):
        return ax
    figure, place = ax.figure, ax.get_subplotspec()
    if ax.has_data() or place is None:
        raise InputError(
            "This figure is {d}-D.", "Pass a {d}-D axes, or an empty one.", d=3 if projection else 2
        )
    ax.remove()
    # The caller may still hand the old axes to `save`.
    ax.set_figure(figure)
    return figure.add_subplot(place, projection=projection)


def need(value: object, kind: type | UnionType, wanted: Message | str) -> None:
    """Refuse a `value` of another type. What is `wanted` may be the function that makes one."""
    if not isinstance(value, kind):
        if not isinstance(wanted, Message):
            wanted = Message("the result of {function}(...)", function=wanted)
        given = type(value).__name__
        raise InputError(
            "A {kind} cannot be used here.", "Give {wanted}.", kind=given, wanted=wanted
        )


def render(ax_or_figure: Axes | Figure, format: str = "png") -> bytes:
    """The whole figure as a file's content.

    Parameters
    ----------
    ax_or_figure : Axes or Figure
    format : "png" (200 dpi), "svg" or "pdf"

    Returns
    -------
    bytes
    """
    one_of(format, _METADATA, Message("The figure's format"))
    need(ax_or_figure, Axes | Figure, Message("a matplotlib Axes or Figure"))
    figure = ax_or_figure.get_figure(root=True)
    if figure is None:
        raise InputError("This axes was removed from its figure.", "Give the figure.")
    content = BytesIO()
    figure.savefig(content, format=format, dpi=DPI, metadata=_METADATA[format])
    return content.getvalue()


def png(ax: Axes) -> bytes:
    """`render` for a `blank` axes that is done with: drawn once, where savefig draws twice."""
    figure, content = cast(Figure, ax.get_figure(root=True)), BytesIO()
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure).print_png(content)  # type: ignore[no-untyped-call]
    return content.getvalue()


def save(ax_or_figure: Axes | Figure, path: PathLike) -> None:
    """Write the figure, whole or not at all.

    Parameters
    ----------
    ax_or_figure : Axes or Figure
    path : path
        Its extension (.png if none) gives the format.
    """
    write_bytes(path, render(ax_or_figure, Path(path).suffix[1:].lower() or "png"))
