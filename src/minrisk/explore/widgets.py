"""Small parts that the page's panels share."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Protocol

from nicegui import ui

from minrisk.explore.naming import page_text
from minrisk.explore.state import State
from minrisk.io.tables.cells import plain_text
from minrisk.messages import Message

Track = tuple[float, float, float]
"""A slider's low end, high end and step."""
Edit = Callable[[State], State]


class Host(Protocol):
    """What the panels need of the page that holds them."""

    @property
    def state(self) -> State: ...

    def change(self, edit: Edit, alert: "Alert") -> Awaitable[bool]: ...


def card(title: str, name: str) -> ui.card:
    """A titled box that tests and screen readers find by `name`."""
    box = ui.card().props(f"flat bordered role=region data-name={name}").classes("w-full gap-2 p-3")
    box.props["aria-label"] = title
    with box:
        ui.label(title).classes("text-lg font-bold").props("role=heading aria-level=2")
    return box


def remark(text: str = "") -> ui.label:
    """A quiet line of text."""
    return ui.label(text).classes("w-full text-sm text-gray-700 break-words")


def text_box(title: str, text: str = "") -> ui.element:
    """A text area that tells the server nothing by itself, as a long text would break the line."""
    remark(title)
    box = ui.element("textarea").classes("w-full border border-gray-500 rounded p-2")
    box.props.update({"aria-label": title, "defaultValue": text, "rows": 3})
    return box


def typed_numbers(text: str) -> str:
    """Numbers without the full-width forms and the full stop of a Chinese input method."""
    return plain_text(text.replace("。", "."))


class Alert:
    """A place for the library's complaint, hidden while there is none."""

    def __init__(self) -> None:
        self.label = ui.label().props("role=alert").classes("text-red-900 bg-red-50 p-2 rounded")
        self.label.classes("w-full text-sm whitespace-pre-wrap break-words")
        self.show(None)

    def show(self, message: Message | None) -> None:
        """Show a complaint, or with None take it away."""
        text, label = page_text(message) if message else "", self.label
        if text and text != label.text:
            reveal = f"getHtmlElement({label.id})?.scrollIntoView({{block: 'nearest'}})"
            label.client.run_javascript(f"setTimeout(() => {reveal}, 50)")
        label.text, label.visible = text, bool(text)


class Dial:
    """A number as a field, and with a `track` also as a slider.

    `get` reads it from a state and `put` gives a new one, so several dials can show one setting.
    Typing counts once it ends, with Enter or by leaving the field.
    """

    def __init__(
        self,
        page: Host,
        title: str,
        get: Callable[[State], float],
        put: Callable[[State, Any], State],
        track: Track | None = None,
    ) -> None:
        self.page, self.get, self.put, self.names = page, get, put, page.state.names
        self.shown, self.slider, self.sliding = get(page.state), None, False
        self.slid_to: float | None = None
        with ui.column().classes("w-full gap-1"):
            with ui.row(wrap=False).classes("w-full items-center gap-3"):
                if track:
                    ui.label(title).classes("w-24 shrink-0 break-words leading-tight")
                    low, high, step = track
                    self.slider = ui.slider(min=low, max=high, step=step, value=self.shown)
                    self.slider.props["aria-label"] = title
                    # Only the visitor's moves count: a value beyond the track is clipped to it.
                    self.slider.on("update:model-value", self._slid, [None], throttle=0.03)
                self.field = ui.input(value=f"{self.shown:.6g}")
                self.field.props("dense outlined hide-bottom-space no-error-icon inputmode=decimal")
                self.field.classes("w-28 shrink-0" if track else "w-full")
                self.field.on("change", self._typed).props["aria-label"] = title
            self.alert = Alert()

    async def _set(self, value: object) -> None:
        def edit(state: State) -> State:
            # While this waited for a fit, the classes may have become others.
            return self.put(state, value) if state.names == self.names else state

        if await self.page.change(edit, self.alert):
            self._show()
        else:
            self._mark(True)

    async def _typed(self, event: Any) -> None:
        value: Any = typed_numbers(event.args).strip()
        with suppress(ValueError):  # `put` says what it wants instead.
            value = float(value)
        if value == "":
            self._show()
        else:
            await self._set(value)

    async def _slid(self, event: Any) -> None:
        # One change is under way at a time, and the next takes the slider's latest place.
        self.slid_to = event.args
        while self.slid_to is not None and not self.sliding:
            self.sliding, value, self.slid_to = True, self.slid_to, None
            try:
                await self._set(value)
            finally:
                self.sliding = False

    def _mark(self, refused: bool) -> None:
        self.field.props["error"] = refused

    def _show(self) -> None:
        self.shown = (
            self.get(self.page.state) if self.page.state.names == self.names else self.shown
        )
        self.field.value = f"{self.shown:.6g}"
        self.alert.show(None)
        self._mark(False)
        if self.slider and not self.sliding:
            self.slider.value = self.shown

    def refresh(self) -> None:
        """Follow the state. Unless this very number moved, what is in the field stays."""
        if self.get(self.page.state) != self.shown:
            self._show()
