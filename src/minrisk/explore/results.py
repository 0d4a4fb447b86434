"""The right-hand side of the page: all that follows from the settings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nicegui import json, ui

from minrisk.decision.formula import numeral
from minrisk.evaluation.calibration import Calibration
from minrisk.evaluation.evaluate import Evaluation
from minrisk.explore import charts
from minrisk.explore.live import Frame, Reasons
from minrisk.explore.naming import page_text
from minrisk.explore.state import State
from minrisk.explore.widgets import Alert, Edit, Host, card, remark
from minrisk.inputs.labels import texts
from minrisk.language import tr
from minrisk.messages import Message
from minrisk.numerics import Array
from minrisk.report.blocks import Table, percent, superscript
from minrisk.report.evidence_tables import confusion_table, span
from minrisk.report.tables import names_classes

_MOST_LISTED = 30
# A button takes the keyboard's focus, and its click reaches the row.
_ROW_BUTTON = """<q-td :props="props">
    <button class="text-primary underline cursor-pointer">{{ props.value }}</button></q-td>"""


class Results:
    """Built for one model; `draw` then updates it in place."""

    def __init__(self, page: Host) -> None:
        self.page, self.count, frame = page, 0, page.state.frame
        self.figures: dict[str, ui.echart] = {}
        self.roc_alert: Alert | None = None
        with ui.row().classes("w-full gap-2 items-stretch sticky top-0 z-10 bg-white") as tiles:
            self.tiles = {
                name: _tile(name) for name in ("saving", "risk", "error", "reject", "flips")
            }
        tiles.props("role=status")
        with ui.element().classes("grid w-full gap-2 grid-cols-1 xl:grid-cols-2"):
            for name, title, _ in charts.figures(frame):
                height = "h-80" if name in ("plane", "roc") else "h-60"
                with card(title, name):
                    self.figures[name] = ui.echart({}).classes(f"w-full {height}").props("role=img")
                    self.figures[name].props["aria-label"] = title
                    if name == "roc" and page.state.stakes.actions is None:
                        self._roc_controls()
                    elif name == "reliability":
                        self._trust_controls()
            with card(tr("The rule"), "rule"):
                self.rule = ui.label().classes("font-mono whitespace-pre-wrap break-words")
                self.rule.classes("w-full max-h-72 overflow-auto")
                self.intervals = _table().props("data-name=intervals").classes("max-h-72")
            if isinstance(frame.outcome, Evaluation):
                with card(confusion_table(frame.outcome).caption, "confusion"):
                    self.confusion = _table()
            with card(tr("Samples"), "rows"):
                self.counts = ui.label().props("data-name=counts").classes("break-words w-full")
                remark(
                    tr(
                        "Ringed and marked rows differ from minimum error. At most {n} are listed.",
                        n=_MOST_LISTED,
                    )
                )
                self.reasons = ui.label().props("data-name=reasons role=status")
                self.reasons.classes("w-full break-words font-bold")
                self.alert, self.rows = Alert(), _table().classes("max-h-96")
                if page.state.problem.model.source.measured:
                    self.rows.on("row-click", self._ask, js_handler="(_, row) => emit(row.id)")
                    self.rows.add_slot("body-cell-0", _ROW_BUTTON)
                marking = "row => row.marked ? 'bg-amber-2 text-weight-bold' : ''"
                self.rows.props[":table-row-class-fn"] = marking

    def _ask(self, event: Any) -> Any:
        live, row = self.page.state.live, int(self.listed[event.args])
        return self.page.change(
            lambda s: replace(s, asked=row) if s.live is live else s, self.alert
        )

    def _trust_controls(self) -> None:
        self.trust = remark()
        self.calibrate = ui.button(tr("Calibrate the posteriors")).props("outline dense no-caps")
        edit = partial(State.choosing, key="calibrate", value=True)
        self.calibrate.on_click(partial(self.page.change, edit, Alert()))

    def _roc_controls(self) -> None:
        def change(edit: Edit) -> Any:
            return self.page.change(edit, self.roc_alert) if self.roc_alert else None

        self.figures["roc"].on_point_click(
            lambda event: change(partial(State.at_corner, corner=event.data_index))
        )
        with ui.row().classes("w-full justify-center"):
            for title, way in (tr("Fewer false alarms"), -1), (tr("Fewer misses"), 1):
                step = partial(change, partial(State.stepped, way=way))
                ui.button(title, on_click=step).props("flat dense no-caps")
        self.roc_alert = Alert()

    def draw(self, frame: Frame) -> None:
        """Show a new frame."""
        for name, _, options in charts.figures(frame):
            # As one text, the thousands of points are not each watched, here and in the browser.
            if (text := json.dumps(options)) != self.figures[name].props.get(":options"):
                self.figures[name].props[":options"] = text
        if self.roc_alert:
            self.roc_alert.show(None)
        if isinstance(outcome := frame.outcome, Evaluation):
            _fill(self.confusion, confusion_table(outcome))
            self._show_trust(outcome.calibration)
        headlines = {name: lines for name, *lines in self._headlines(frame)}
        for name, (box, *labels) in self.tiles.items():
            box.visible = name in headlines
            for label, text in zip(labels, headlines.get(name, ()), strict=False):
                label.text = text
        self.rule.text = "\n".join(frame.rule)
        self.intervals.visible = bool(frame.regions)
        bounds = [[legible(r.low), legible(r.high), r.action] for r in frame.regions or ()]
        _fill(self.intervals, Table("", [tr("x above"), tr("x below"), tr("Decision")], bounds))
        counts = (f"{action} × {count:,}" for action, count in frame.rows.counts.items())
        self.counts.text = tr("Decisions: {counts}", counts=tr(", ").join(counts))
        self.listed = (~frame.rows.flipped).argsort(kind="stable")[:_MOST_LISTED]
        _fill(self.rows, _row_table(frame, self.listed), frame.rows.flipped[self.listed].tolist())
        if self.page.state.problem.model.source.measured:
            self.reasons.text = _why(frame.reasons)
        self.count += 1
        self.rule.props(f"data-frame={self.count}")

    def _show_trust(self, found: Calibration | None) -> None:
        if found is None:
            return
        state, worst = self.page.state, found.worst_bin
        calibrated = state.given.choice("calibrate")
        self.calibrate.visible = worst is not None and not (calibrated or state.awaited)
        if worst is None:
            self.trust.text = tr("No group of held-out rows shows the posteriors to be far off.")
            return
        warning = Message(
            "The posteriors are far off: where they say {stated}, it came true for {observed}.",
            stated=percent(found.predicted[worst]),
            observed=percent(found.observed[worst]),
            hint=Message("Try another `density`.") if calibrated else None,
        )
        self.trust.text = page_text(warning)

    def _headlines(self, frame: Frame) -> Iterator[tuple[str, str, str, str]]:
        """The name, title, value and small print of each tile that applies."""
        outcome, state = frame.outcome, self.page.state
        if isinstance(outcome, Evaluation):
            fixed, ends = outcome.baseline, outcome.baseline.saving_interval
            title = tr("Saving per item") if fixed.saving > 0 else tr("No saving")
            doubt = "" if ends[0] > 0 or fixed.saving <= 0 else tr("; it may be chance")
            yield "saving", title, legible(fixed.saving, 3), f"95%: {span(ends)}{doubt}"
            rival = tr("always {action}: {cost}", action=fixed.action, cost=legible(fixed.cost, 3))
            yield "risk", tr("Held-out cost per item"), legible(outcome.mean_loss), rival
            if names_classes(outcome):
                yield "error", tr("Held-out error rate"), percent(outcome.error), ""
        elif outcome:
            implied = tr("if the fitted densities are true") if state.problem.model.training else ""
            yield "risk", tr("Bayes risk"), legible(outcome.risk), implied
            if names_classes(outcome):
                yield "error", tr("Error rate"), percent(outcome.error), implied
        if outcome and state.stakes.rejecting:
            yield "reject", tr("Reject rate"), percent(frame.rate(tr("reject"))), ""
        if frame.rows.total:
            flips = f"{frame.rows.flips:,} / {frame.rows.total:,}"
            yield "flips", tr("Differ from minimum error"), flips, ""


def legible(value: float, digits: int = 6) -> str:
    """A number as a textbook prints it, with a power of ten if it needs one."""
    if "e" not in (text := numeral(value, digits)):
        return text
    if 1 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    mantissa, power = f"{value:.2e}".split("e")
    return f"{float(mantissa):g} × 10{superscript(int(power))}"


def _why(reasons: Reasons | None) -> str:
    if reasons is None:
        return tr("For a row's reasons, click it, or press Enter on its number.")
    about = {"row": reasons.number, "label": reasons.label}
    if not reasons.columns:
        return tr("Row {row}: no column speaks more for {label} than in a typical row.", **about)
    return tr(
        "Row {row}: against a typical row, the log odds of {label} gain from {columns}.",
        columns=tr(", ").join(reasons.columns),
        **about,
    )


def _tile(name: str) -> tuple[ui.card, ui.label, ui.label, ui.label]:
    with ui.card().props(f"flat bordered data-name={name}") as box:
        box.classes("flex-1 gap-0 px-2 py-1")
        return box, remark(), ui.label().classes("text-xl font-bold whitespace-nowrap"), remark()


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


def _row_table(frame: Frame, order: Array) -> Table:
    rows, classes, actions = frame.rows, texts(frame.policy.classes), texts(frame.policy.actions)
    x = ["x"] if frame.line else []
    header = [
        tr("Row"),
        *rows.ids,
        *x,
        tr("Minimum error"),
        tr("Its posterior"),
        tr("Minimum risk"),
    ]
    body = [
        [
            int(rows.numbers[i]),
            *(column[i] for column in rows.ids.values()),
            *rows.X[i, : len(x)].tolist(),
            classes[rows.minimum_error[i]],
            f"{rows.posterior[i, rows.minimum_error[i]]:.4f}",
            actions[rows.decision[i]] + (" *" if rows.flipped[i] else ""),
        ]
        for i in order
    ]
    return Table("", header, body)
