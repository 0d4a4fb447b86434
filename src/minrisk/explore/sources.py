"""The panel of the visitor's own data: its files, and the choices of how to read and fit them."""

from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from nicegui import events, ui

from minrisk.explore.given import MAX_UPLOAD_BYTES, Given
from minrisk.explore.naming import control_titles, controls_in, entry_titles, page_text
from minrisk.explore.state import State
from minrisk.explore.widgets import Alert, Edit, Host, card, remark, text_box
from minrisk.language import tr
from minrisk.messages import InputError
from minrisk.methods.registry import DENSITIES
from minrisk.study.loading import each

_MAIN = ("label", "features", "density")
_ONE_COLUMN = ("label", "group", "time")
_COLUMNS = ("features", "ignore", "categorical")
_WORDS = ("missing", "map")
# Pasted text goes as a file, so it has a file's limit. The mark says that it is Unicode.
_SEND = """() => getElement({upload}).$refs.qRef.addFiles(
    [new File(['\\ufeff', getHtmlElement({box}).value], 'pasted.txt')])"""


class Sources:
    """Built once, so that an upload or an open menu outlives a fit; `refresh` follows the state."""

    def __init__(self, page: Host) -> None:
        self.page, self.listed = page, list[str]()
        with card(tr("Your own data"), "data"):
            self._intake()
            self.files = ui.row().classes("gap-0").props("data-name=files")
            self.alert = Alert()
            self.waiting = remark(tr("The results are still those from before."))
            self.question = Alert()
            self.one_class = remark(
                tr("If this file holds only one class, now drop the files of the other classes.")
            )
            self.discard = self._button(tr("Undo this"), lambda state: replace(state, pending=None))
            self.understood = remark().props("data-name=understood")
            with ui.column().classes("w-full gap-2") as self.panel:
                self.choices = [Choice(page, key, self.alert) for key in _MAIN]
                with ui.expansion(tr("More choices")).classes("w-full").props("dense") as self.more:
                    self.choices += [
                        Choice(page, k, self.alert) for k in control_titles() if k not in _MAIN
                    ]
            self.back = self._button(tr("Back to the cell lab"), lambda s: s.switched(State.lab()))

    def _change(self, edit: Edit) -> Any:
        return self.page.change(edit, self.alert)

    def _button(self, title: str, edit: Edit) -> ui.button:
        return ui.button(title, on_click=partial(self._change, edit)).props("outline no-caps")

    def _intake(self) -> None:
        async def uploaded(event: events.MultiUploadEventArguments) -> None:
            files = {PureWindowsPath(file.name).name: await file.read() for file in event.files}
            await self._change(lambda state: state.with_dropped(files))

        def too_large(state: State) -> State:
            raise InputError("Too large: {limit}.", "The command line has no limit.", limit=limit)

        def broken(state: State) -> State:
            raise InputError("The upload was cut off.", "Drop the file again.")

        limit = tr("{size} MB at most", size=MAX_UPLOAD_BYTES // 2**20)
        upload = ui.upload(
            label=tr("Drop a file here, or one per class ({limit})", limit=limit),
            multiple=True,
            auto_upload=True,
            max_total_size=MAX_UPLOAD_BYTES,
            on_multi_upload=uploaded,
            on_rejected=partial(self._change, too_large),
        )
        upload.props("flat bordered").classes("w-full")
        upload.on("failed", partial(self._change, broken), [])
        # It would refuse a file that it still lists.
        upload.on("finish", js_handler=f"() => getElement({upload.id}).$refs.qRef.reset()")
        box = text_box(tr("Or paste rows or arrays"))
        use = ui.button(tr("Use pasted text")).props("outline no-caps")
        use.on("click", js_handler=_SEND.format(upload=upload.id, box=box.id))

    def refresh(self) -> None:
        """Show the page's state."""
        state = self.page.state
        draft, pending, problem = state.draft, state.pending, state.problem
        if self.listed != list(draft.data):
            self.listed = list(draft.data)
            with self.files.clear():
                for name in self.listed:
                    self._file(name)
        self.question.show(pending.question if pending else None)
        self.waiting.visible = self.discard.visible = bool(pending)
        asked = controls_in(pending.question) if pending else set()
        self.one_class.visible = "label" in asked and len(draft.data) == 1
        if asked - set(_MAIN):
            self.more.open()
        notes = [] if pending or state.given.is_lab else [*problem.notes, *problem.model.notices]
        self.understood.text = " ".join(map(page_text, notes))
        self.panel.visible, self.back.visible = bool(draft.data), not state.given.is_lab
        for choice in self.choices:
            choice.refresh(draft)
            choice.box.style(f"order: {-(choice.key in asked)}")  # Nearest to the question.

    def _file(self, name: str) -> None:
        with ui.row(wrap=False).classes("items-center gap-0 bg-gray-200 rounded pl-2 m-1"):
            ui.label(name).classes("break-all")
            remove = ui.button(icon="close").props("flat dense round size=sm")
            remove.props["aria-label"] = tr("Remove {name}", name=name)
            remove.on_click(partial(self._change, lambda state: state.without(name)))


class Choice:
    """The control of one key. A menu of several columns counts when it is closed."""

    def __init__(self, page: Host, key: str, alert: Alert) -> None:
        self.page, self.key, self.alert, title = page, key, alert, control_titles()[key]
        self.box: Any
        self.shown: Any = None
        self.columns: list[str] = []
        if key in _WORDS:
            self.box = ui.input_chips(title, new_value_mode="add-unique")
        elif key in _COLUMNS:
            self.box = ui.select([], label=title, multiple=True, clearable=True)
        elif key in (*_ONE_COLUMN, "density", *entry_titles()):
            entries = DENSITIES if key == "density" else entry_titles().get(key, [])
            typed: Any = "add-unique" if key == "label" else None  # As for a block of flags.
            self.box = ui.select(
                entries, label=title, clearable=key != "density", new_value_mode=typed
            )
        else:
            self.box = ui.input(title)
        self.box.props("outlined dense").classes("w-full")
        if isinstance(self.box, ui.input):
            self.box.on("change", lambda event: self._choose(event.args.strip()))
        elif key in _COLUMNS:
            self.box.on("popup-hide", lambda: self._choose(self.box.value), [])
            self.box.on("clear", lambda: self._choose(None), [])
        else:
            self.box.on_value_change(lambda event: self._choose(event.value))

    async def _choose(self, value: Any) -> None:
        if (value := None if value in ("", []) else value) == self.shown:
            return
        self.shown = value
        if self.key == "map" and value:
            value = {old.strip(): new.strip() for old, _, new in (w.partition("=") for w in value)}
        await self.page.change(lambda s: s.choosing(self.key, value), self.alert)

    def refresh(self, given: Given) -> None:
        """Follow what is given. A half-made choice stays, unless this key or the columns moved."""
        value, key = given.choice(self.key), self.key
        if key == "map" and value:
            value = [f"{old}={new}" for old, new in value.items()]
        elif key in (*_COLUMNS, *_WORDS):
            value = list(map(str, each(value))) or None
        elif key == "density":
            value = given.density
        elif key not in entry_titles():
            value = value and str(value)
        if (value, given.columns) == (self.shown, self.columns):
            return
        self.shown, self.columns = value, given.columns
        if key in (*_ONE_COLUMN, *_COLUMNS, "density"):
            offered = DENSITIES if key == "density" else given.columns
            self.box.options = list(dict.fromkeys([*offered, *each(value)]))
        self.box.value = list(value or ()) if key in (*_COLUMNS, *_WORDS) else value
        self.box.update()
