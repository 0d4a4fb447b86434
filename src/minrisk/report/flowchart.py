"""The flow chart of a study."""

from collections.abc import Iterator, Sequence
from typing import Any

from matplotlib.axes import Axes

from minrisk import plots
from minrisk.language import tr
from minrisk.plots import style
from minrisk.study.run import Result

_ROW = 0.52  # Inches.


def _bayes_steps(parts: Sequence[Result]) -> Iterator[str]:
    if not (parts := [part for part in parts if not part.problem.only_fisher]):
        return
    if any(part.problem.has_likelihoods for part in parts):
        if any(part.problem.sample for part in parts):
            yield tr("Estimate each class's density")
        yield tr("Likelihood of each class")
        yield tr("Posteriors by Bayes' formula")
    else:
        yield tr("Fit the model")
        yield tr("Posteriors from the model")
    yield tr("Minimum error: the largest posterior")
    if any(part.minimum_risk for part in parts):
        yield tr("Conditional risks from the loss table")
        yield tr("Minimum risk: the least risk")


def _fisher_steps(parts: Sequence[Result]) -> Iterator[str]:
    if any(part.fisher for part in parts):
        yield from (tr("Class means"), tr("Scatter matrices Sw and Sb"), tr("Best direction w"))
        yield from (tr("Project, and set the threshold"), tr("Decide by the threshold"))


def flowchart(parts: Sequence[Result], estimating: bool = False) -> Axes:
    """One column of steps for Bayes' rule, and one for Fisher's; or else for one density."""
    lanes = [steps for lane in (_bayes_steps, _fisher_steps) if (steps := list(lane(parts)))]
    lanes = lanes or [[tr("Choose each method's settings"), tr("Estimate p(x) by each method")]]
    tail = [tr("Validate on held-out samples")] * any(part.rule.held_out for part in parts)
    tail += [tr("Estimate one class's density")] * (estimating and bool(parts))
    tail.append(tr("Tables, figures and analysis"))
    fork = 0.3 * (len(lanes) - 1)
    join = max(map(len, lanes)) + 1 + 2 * fork
    ax = plots.blank()
    ax.set(xlim=(-1, 1), ylim=(join + len(tail) - 0.5, -0.5))
    ax.set_axis_off()
    ax.get_figure(root=True).set_size_inches(6.4, _ROW * (join + len(tail)))  # type: ignore[union-attr]

    line: dict[str, Any] = {"color": style.INK, "linewidth": 0.9}

    def box(x: float, y: float, text: str, end: bool = False) -> None:
        fill = "#e8e8e8" if end else "white"
        ax.fill_between([x - 0.45, x + 0.45], y - 0.3, y + 0.3, **line).set_facecolor(fill)
        ax.text(x, y, text, ha="center", va="center", **style.literal(9.5))

    def arrow(x0: float, y0: float, x1: float, y1: float) -> None:
        ax.plot([x0, x0, x1], [y0 + 0.3, y1 - 0.7, y1 - 0.7], **line)
        look = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, **line}
        ax.annotate("", (x1, y1 - 0.3), (x1, y1 - 0.7), arrowprops=look)

    priced = any(part.minimum_risk for part in parts)
    start = tr("Read the data, priors and losses") if priced else tr("Read the data and priors")
    box(0, 0, start if parts else tr("Read the samples"), end=True)
    for i, steps in enumerate(lanes):
        x, last = i - (len(lanes) - 1) / 2, (0.0, 0.0)
        for row, text in enumerate(steps, start=1):
            box(x, row + fork, text)
            arrow(*last, x, row + fork)
            last = (x, row + fork)
        arrow(*last, 0, join)
    for row, text in enumerate(tail):
        box(0, join + row, text, end=text is tail[-1])
        if row:
            arrow(0, join + row - 1, 0, join + row)
    return ax
