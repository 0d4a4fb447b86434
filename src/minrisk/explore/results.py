"""The right-hand side of the page: all that follows from the settings."""

from collections.abc import Callable, Sequence
from typing import Any

from nicegui import ui

from minrisk.explore import charts
from minrisk.explore.widgets import card
from minrisk.language import tr
from minrisk.report.blocks import Table, cell_text, percent
from minrisk.report.evidence_tables import confusion_table

_MOST_LISTED = 30


class Results:
    """Built for one model; `draw` then updates it in place."""

    def __init__(self, frame: Record, pick: Callable[[int], Any]) -> None:
        self.figures: list[tuple[ui.echart, Callable[[Record], charts.Options]]] = []
        self.count = 0
        self.roc: Record = {}
        with ui.row().classes("w-full gap-3").props("role=status"):
            self.tiles = {name: self._tile(name) for name in self._headline(frame)}
        with ui.element().classes("grid w-full gap-3 grid-cols-1 xl:grid-cols-2"):
            if "line" in frame:
                titles = {
                    "densities": tr("Class-conditional densities"),
                    "posteriors": tr("Posteriors"),
                    "risks": tr("Conditional risks"),
                }
                for key, title in titles.items():
                    self._figure(title, key, lambda frame, key=key: charts.curves(frame, key))  # type: ignore[misc]
            if "plane" in frame:
                alone = tr("Decision regions, fitted on these two features alone")
                self._figure(
                    tr("Decision regions") if frame["plane"]["whole"] else alone,
                    "plane",
                    charts.plane,
                )
                self._figure(tr("Fisher's projection"), "projection", charts.projection)
            if "roc" in frame:
                self._roc(pick)
            with ui.column().classes("gap-3 min-w-0"):
                with card(tr("The rule"), "rule"):
                    self.rule = ui.label().classes(
                        "font-mono whitespace-pre-wrap break-words max-h-72 overflow-auto"
                    )
                self.confusion = None
                if "held_out" in frame:
                    with card(confusion_table(frame["held_out"]).caption, "confusion"):
                        self.confusion = _table()
            with card(tr("Samples"), "rows"):
                ui.label(
                    tr(
                        "Ringed and marked rows differ from minimum error. At most {n} are listed.",
                        n=_MOST_LISTED,
                    )
                ).classes("text-gray-700")
                self.rows = _table().classes("max-h-96")
                self.rows.props[":table-row-class-fn"] = (
                    "row => row.marked ? 'bg-amber-2 text-weight-bold' : ''"
                )
        self.draw(frame)

    def _tile(self, name: str) -> tuple[ui.label, ui.label]:
        with ui.card().props(f"flat bordered data-name={name}").classes("flex-1 gap-0 px-3 py-2"):
            return ui.label().classes("text-gray-700"), ui.label().classes("text-2xl font-bold")

    def _figure(self, title: str, name: str, draw: Callable[[Record], charts.Options]) -> ui.echart:
        with card(title, name):
            figure = ui.echart({}).classes("w-full h-72").props("role=img")
            figure.props["aria-label"] = title
        self.figures.append((figure, draw))
        return figure

    def _roc(self, pick: Callable[[int], Any]) -> None:
        def step(forward: bool) -> None:
            # Along the curve the two rates' sum only rises.
            here, corners = sum(self.roc["point"]), [c[0] + c[1] for c in self.roc["corners"]]
            beyond = [i for i, at in enumerate(corners) if (at - here) * (forward - 0.5) > 1e-5]
            if beyond:
                pick(beyond[0 if forward else -1])

        figure = self._figure(tr("ROC curve"), "roc", charts.roc)
        figure.on_point_click(lambda event: pick(event.data_index))
        with figure.parent_slot.parent, ui.row().classes("w-full justify-center"):  # type: ignore[union-attr]
            ui.button(tr("Fewer false alarms"), on_click=lambda: step(False)).props(
                "flat dense no-caps"
            )
            ui.button(tr("Fewer misses"), on_click=lambda: step(True)).props("flat dense no-caps")

    def _headline(self, frame: Record) -> dict[str, tuple[str, str]]:
        if held := frame.get("held_out"):
            risk = tr("Held-out cost per item"), cell_text(held["mean_loss"])
            error = tr("Held-out error rate"), percent(held["error"])
        else:
            exact = frame["rule"]["exact"]
            risk, error = (
                (tr("Bayes risk"), cell_text(exact["risk"])),
                (tr("Error rate"), percent(exact["error"])),
            )
        flips = f"{frame['rows']['flip_count']:,} / {frame['rows']['total']:,}"
        return {"risk": risk, "error": error, "flips": (tr("Differ from minimum error"), flips)}

    def draw(self, frame: Record) -> None:
        """Show a new frame."""
        self.roc = frame.get("roc", {})
        for figure, draw in self.figures:
            figure.options.clear()
            figure.options.update(draw(frame))
            figure.update()
        for name, texts in self._headline(frame).items():
            for label, text in zip(self.tiles[name], texts, strict=True):
                label.text = text
        self.rule.text = "\n".join(frame["rule"]["text"])
        if self.confusion:
            _fill(self.confusion, confusion_table(frame["held_out"]))
        _fill(self.rows, *_row_table(frame))
        self.count += 1
        self.rule.props(f"data-frame={self.count}")


def _table() -> ui.table:
    return (
        ui.table(rows=[], columns=[], pagination=0)
        .props("dense flat hide-bottom wrap-cells")
        .classes("w-full")
    )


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


def _row_table(frame: Record) -> tuple[Table, list[bool]]:
    """The samples, with those that flip first."""
    rows, classes = frame["rows"], frame["classes"]
    order = sorted(range(len(rows["numbers"])), key=lambda i: not rows["flips"][i])[:_MOST_LISTED]
    header = [
        tr("Row"),
        *["x"] * bool(rows["x"]),
        tr("Minimum error"),
        tr("Its posterior"),
        tr("Minimum risk"),
    ]
    body = [
        [
            rows["numbers"][i],
            *([rows["x"][i]] if rows["x"] else []),
            classes[rows["minimum_error"][i]],
            f"{rows['posterior'][i][rows['minimum_error'][i]]:.4f}",
            frame["actions"][rows["decision"][i]] + " *" * rows["flips"][i],
        ]
        for i in order
    ]
    return Table("", header, body), [rows["flips"][i] for i in order]
