"""The right-hand side of the page: all that follows from the settings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nicegui import ui

from minrisk.evaluation.evaluate import Evaluation
from minrisk.explore import charts
from minrisk.explore.live import Frame
from minrisk.explore.widgets import card
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, percent
from minrisk.report.evidence_tables import confusion_table

_MOST_LISTED = 30


class Results:
    """Built for one model; `draw` then updates it in place."""

    def __init__(self, frame: Frame, pick: Callable[[int], Any]) -> None:
        self.figures: dict[str, ui.echart] = {}
        self.count, self.pick = 0, pick
        with ui.row().classes("w-full gap-3").props("role=status"):
            self.tiles = [_tile(name) for name in ("risk", "error", "flips")]
        with ui.element().classes("grid w-full gap-3 grid-cols-1 xl:grid-cols-2"):
            for name, title, _ in charts.figures(frame):
                with card(title, name):
                    self.figures[name] = ui.echart({}).classes("w-full h-72").props("role=img")
                    self.figures[name].props["aria-label"] = title
                    if name == "roc":
                        self._roc_controls()
            with ui.column().classes("gap-3 min-w-0"):
                with card(tr("The rule"), "rule"):
                    self.rule = ui.label().classes("font-mono whitespace-pre-wrap break-words")
                    self.rule.classes("max-h-72 overflow-auto")
                if isinstance(frame.outcome, Evaluation):
                    with card(confusion_table(frame.outcome).caption, "confusion"):
                        self.confusion = _table()
            with card(tr("Samples"), "rows"):
                note = tr(
                    "Ringed and marked rows differ from minimum error. At most {n} are listed.",
                    n=_MOST_LISTED,
                )
                ui.label(note).classes("text-gray-700")
                self.rows = _table().classes("max-h-96")
                marking = "row => row.marked ? 'bg-amber-2 text-weight-bold' : ''"
                self.rows.props[":table-row-class-fn"] = marking
        self.draw(frame)

    def _roc_controls(self) -> None:
        self.figures["roc"].on_point_click(lambda event: self.pick(event.data_index))
        with ui.row().classes("w-full justify-center"):
            for title, way in (tr("Fewer false alarms"), -1), (tr("Fewer misses"), 1):
                ui.button(title, on_click=partial(self._step, way)).props("flat dense no-caps")

    def _step(self, way: int) -> Any:
        assert self.frame.curve
        # Along the curve the two rates' sum only rises.
        [beyond] = (
            way * (self.frame.curve.corners[:, :2] - self.frame.point).sum(axis=1) > 1e-5
        ).nonzero()
        return self.pick(int(beyond[::way][0])) if len(beyond) else None

    def draw(self, frame: Frame) -> None:
        """Show a new frame."""
        self.frame, outcome = frame, frame.outcome
        for name, _, options in charts.figures(frame):
            self.figures[name].options.clear()
            self.figures[name].options.update(options)
            self.figures[name].update()
        if isinstance(outcome, Evaluation):
            risk = tr("Held-out cost per item"), cell_text(outcome.mean_loss)
            error = tr("Held-out error rate"), percent(outcome.error)
            _fill(self.confusion, confusion_table(outcome))
        else:
            risk = tr("Bayes risk"), cell_text(outcome.risk)
            error = tr("Error rate"), percent(outcome.error)
        flips = tr("Differ from minimum error"), f"{frame.rows.flips:,} / {frame.rows.total:,}"
        for (title, value), headline in zip(self.tiles, (risk, error, flips), strict=True):
            title.text, value.text = headline
        self.rule.text = "\n".join(frame.rule)
        _fill(self.rows, *_row_table(frame))
        self.count += 1
        self.rule.props(f"data-frame={self.count}")


def _tile(name: str) -> tuple[ui.label, ui.label]:
    with ui.card().props(f"flat bordered data-name={name}").classes("flex-1 gap-0 px-3 py-2"):
        return ui.label().classes("text-gray-700"), ui.label().classes("text-2xl font-bold")


def _table() -> ui.table:
    table = ui.table(rows=[], columns=[], pagination=0)
    return table.props("dense flat hide-bottom wrap-cells").classes("w-full")


def _fill(widget: ui.table, table: Table, marked: Sequence[bool] = ()) -> None:
    widget.columns = [
        {"name": str(j), "field": str(j), "label": name, "align": "center"}
        for j, name in enumerate(table.header)
    ]
    widget.rows = [
        {"id": i, "marked": i < len(marked) and marked[i]}
        | {str(j): cell for j, cell in enumerate(row)}
        for i, row in enumerate(table.texts())
    ]


def _row_table(frame: Frame) -> tuple[Table, list[bool]]:
    """The samples, with those that flip first."""
    rows, classes, actions = frame.rows, texts(frame.policy.classes), texts(frame.policy.actions)
    order, x = (~rows.flipped).argsort(kind="stable")[:_MOST_LISTED], ["x"] if frame.line else []
    header = [tr("Row"), *x, tr("Minimum error"), tr("Its posterior"), tr("Minimum risk")]
    body = [
        [
            int(rows.numbers[i]),
            *rows.X[i, : len(x)].tolist(),
            classes[rows.minimum_error[i]],
            f"{rows.posterior[i, rows.minimum_error[i]]:.4f}",
            actions[rows.decision[i]] + (" *" if rows.flipped[i] else ""),
        ]
        for i in order
    ]
    return Table("", header, body), rows.flipped[order].tolist()
