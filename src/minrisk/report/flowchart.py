"""The flow chart of a study."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from minrisk import plots
from minrisk.language import tr
from minrisk.plots import style
from minrisk.report.theory import densities, is_validated, uses

_ROW = 0.52  # Inches.


def _lanes(parts: Sequence[Record]) -> list[list[str]]:
    used, lanes = densities(parts), []
    if used - {"fisher"}:
        steps = [tr("Estimate each class's density")] * bool(
            used - {"given", "likelihoods", "fisher"}
        )
        steps += [
            tr("Likelihood of each class"),
            tr("Posteriors by Bayes' formula"),
            tr("Minimum error: the largest posterior"),
        ]
        if uses(parts, "minimum_risk"):
            steps += [
                tr("Conditional risks from the loss table"),
                tr("Minimum risk: the least risk"),
            ]
        lanes.append(steps)
    if uses(parts, "fisher"):
        lanes.append(
            [
                tr("Class means"),
                tr("Scatter matrices Sw and Sb"),
                tr("Best direction w"),
                tr("Project, and set the threshold"),
                tr("Decide by the threshold"),
            ]
        )
    return lanes


def flowchart(parts: Sequence[Record]) -> Axes:
    """One column of steps for Bayes' rule, and one for Fisher's."""
    lanes = _lanes(parts)
    tail = [tr("Validate on held-out samples")] * is_validated(parts) + [
        tr("Tables, figures and analysis")
    ]
    fork = 0.3 * (len(lanes) - 1)
    join = max(map(len, lanes)) + 1 + 2 * fork
    ax = plots.blank()
    ax.set(xlim=(-1, 1), ylim=(join + len(tail) - 0.5, -0.5))
    ax.set_axis_off()
    ax.get_figure(root=True).set_size_inches(6.4, _ROW * (join + len(tail)))  # type: ignore[union-attr]

    def box(x: float, y: float, text: str, end: bool = False) -> None:
        ax.fill_between(
            [x - 0.45, x + 0.45],
            y - 0.3,
            y + 0.3,
            facecolor="#e8e8e8" if end else "white",
            edgecolor=style.INK,
            linewidth=0.9,
        )
        ax.text(x, y, text, ha="center", va="center", **style.literal(9.5))

    def arrow(x0: float, y0: float, x1: float, y1: float, turn: float) -> None:
        ax.plot([x0, x0, x1], [y0 + 0.3, turn, turn], color=style.INK, linewidth=0.9)
        look = {
            "arrowstyle": "-|>",
            "color": style.INK,
            "linewidth": 0.9,
            "shrinkA": 0,
            "shrinkB": 0,
        }
        ax.annotate("", (x1, y1 - 0.3), (x1, turn), arrowprops=look)

    box(
        0,
        0,
        tr("Read the data, priors and losses")
        if uses(parts, "minimum_risk")
        else tr("Read the data and priors"),
        end=True,
    )
    for i, steps in enumerate(lanes):
        x, last = i - (len(lanes) - 1) / 2, (0.0, 0.0)
        for row, text in enumerate(steps, start=1):
            box(x, row + fork, text)
            arrow(*last, x, row + fork, row + fork - 0.7)
            last = (x, row + fork)
        arrow(*last, 0, join, join - 0.7)
    for row, text in enumerate(tail):
        box(0, join + row, text, end=text is tail[-1])
        if row:
            arrow(0, join + row - 1, 0, join + row, join + row - 0.7)
    return ax
