"""The look that all figures share. Settings go on artists, never into rcParams."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from noto_cjk_sans_otc import FONT_PATH

from minrisk.decision.formula import set_off
from minrisk.decision.loss import REJECT, is_reject
from minrisk.inputs.labels import Label, find, label_text
from minrisk.language import tr

INK = "#222222"
SMALL, NORMAL = 8, 9.5

# Okabe and Ito's colours and three of Tol's, ordered so that neighbours differ in grey too.
COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00"),
    *("#56B4E9", "#332288", "#999933", "#882255"),
)
MARKERS = ("o", "^", "s", "D", "v", "P", "<", "p", ">", "h")
DASHES = ("-", (0, (5, 2)), (0, (5, 1.5, 1, 1.5)), (0, (1, 1.3)), (0, (7, 1.5, 1, 1.5, 1, 1.5)))
HATCHES = ("///", "\\\\\\", "...", "|||", "---", "++", "oo")
GUIDE: dict[str, Any] = {"color": "#666666", "linestyle": DASHES[3], "linewidth": 1}

_LEGEND_ROWS = 18
MOST_ENTRIES = 2 * _LEGEND_ROWS
_orders: ContextVar[Sequence[Sequence[str]]] = ContextVar("orders", default=())

Entry = tuple[Artist | tuple[Artist, ...], str]
"""One row of a legend."""


@dataclass(frozen=True)
class Style:
    """How one class or action looks. Shape repeats what colour says, for print in grey."""

    colour: str
    marker: str
    dash: Any
    hatch: str

    def tint(self, strength: float = 0.12) -> tuple[float, float, float]:
        """The colour mixed with white."""
        red, green, blue = (1 - strength * (1 - part) for part in to_rgb(self.colour))
        return red, green, blue

    def line(self) -> dict[str, Any]:
        """Keywords of `plot` for a curve."""
        return {"color": self.colour, "linestyle": self.dash, "linewidth": 1.7}

    def points(self, size: float = 5, edge: str = "white") -> dict[str, Any]:
        """Keywords of `plot` for markers."""
        look = {"marker": self.marker, "ms": size, "mec": edge, "mew": size / 12}
        return {"color": self.colour, "linestyle": "none", **look}


def nth(k: int) -> Style:
    """The style of the class at position `k`."""
    cycles: list[Sequence[Any]] = [COLOURS, MARKERS, DASHES, HATCHES]
    return Style(*(c[k % len(c)] for c in cycles))


@contextmanager
def matching(orders: Iterable[Sequence[str]]) -> Iterator[None]:
    """Inside the block, the same classes look the same, in whatever order a model has them."""
    token = _orders.set(list(orders))
    try:
        yield
    finally:
        _orders.reset(token)


def of_classes(classes: Sequence[Label]) -> list[Style]:
    """The style of each class."""
    names = [label_text(label) for label in classes]
    order = next((known for known in _orders.get() if set(known) == set(names)), names)
    return [nth(order.index(name)) for name in names]


def styles(actions: Sequence[Label], classes: Sequence[Label]) -> list[Style]:
    """An action that names a class looks like that class; rejection is grey."""
    found, spare, looks = [], len(classes), of_classes(classes)
    for action in actions:
        if (k := find(action, classes)) is not None:
            found.append(looks[k])
        elif action == REJECT:
            found.append(Style("#666666", "X", DASHES[3], "xxx"))
        else:
            found.append(nth(spare))
            spare += 1
    return found


def class_text(label: Label) -> str:
    """A class in a legend, where a bare number would say too little."""
    text = label_text(label)
    return tr("class {label}", label=text) if text.isdigit() else text


def decision_text(action: Label, classes: Sequence[Label]) -> str:
    """What taking `action` is called."""
    if is_reject(action, classes):
        return tr("reject")
    return tr("decide {action}", action=set_off(class_text(action)))


@cache
def fonts() -> tuple[str, ...]:
    """Font families that cover Chinese on a machine with no Chinese font."""
    font_manager.fontManager.addfont(FONT_PATH)
    return "Noto Sans CJK SC", "DejaVu Sans"


def literal(size: float = NORMAL) -> dict[str, Any]:
    """Text properties under which any string is drawn as it is, dollar signs included."""
    plain = {"parse_math": False, "usetex": False}
    return {"fontfamily": list(fonts()), "fontsize": size, "color": INK, **plain}


def tick_text(text: str) -> str:
    """A literal tick label. Ticks are made anew at drawing, so they need escapes instead."""
    return text.replace("$", r"\$")


def key(**look: Any) -> Line2D:
    """A line or marker that appears only in the legend."""
    return Line2D([], [], **look)


def drawn(ax: Axes, gid: str, x: Any, y: Any, name: str, look: dict[str, Any]) -> Entry:
    """Plot a line or markers, and return their row of the legend."""
    return ax.plot(x, y, **look, gid=gid)[0], name


def finish(ax: Axes, titles: Sequence[str], entries: Sequence[Entry]) -> Axes:
    """Title the x, y and perhaps z axis, style the frame, and put the legend beside the data."""
    ax.tick_params(labelfontfamily=list(fonts()), labelsize=SMALL, colors=INK)
    for name, title in zip("xyz", titles, strict=False):
        axis = getattr(ax, f"{name}axis")
        axis.set_label_text(_wrapped(title, 50), **literal())
        axis.get_offset_text().set(**literal(SMALL))
    ax.spines[["top", "right"]].set_visible(False)
    if entries:
        _legend(ax, list(entries))
    return ax


def _wrapped(text: str, width: int) -> str:
    # Chinese characters are twice as wide as Latin ones.
    width = width * len(text) // len(text.encode("gb18030", "replace")) if text else width
    lines = textwrap.wrap(text, width)
    return "\n".join(lines[:3]) + ("…" if len(lines) > 3 else "")


def _legend(ax: Axes, entries: list[Entry]) -> None:
    if (extra := len(entries) - MOST_ENTRIES) > 0:
        entries[-extra - 1 :] = [(key(linestyle="none"), tr("and {count} more", count=extra + 1))]
    legend = ax.legend(
        [handle for handle, _ in entries],
        [_wrapped(text, 28) for _, text in entries],
        loc="upper left",
        bbox_to_anchor=(1.14 if ax.name == "3d" else 1.02, 1),
        ncols=1 + (len(entries) > _LEGEND_ROWS),
        prop={"family": list(fonts()), "size": SMALL},
        frameon=False,
        borderaxespad=0,
        handlelength=2.6,
        labelspacing=0.55 if len(entries) < 12 else 0.15,
    )
    for text in legend.get_texts():
        text.set(**literal(SMALL))
