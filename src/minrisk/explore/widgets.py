"""Small parts that the page's panels share."""

from collections.abc import Callable
from math import isclose
from typing import Any

from nicegui import ui

from minrisk.language import tr
from minrisk.messages import Message, naming

Track = tuple[float, float, float]
"""A slider's low end, high end and step."""


def control_titles() -> dict[str, str]:
    """The title of the control for each setting that the page has."""
    return {
        "label": tr("Label"),
        "features": tr("Features (all if empty)"),
        "density": tr("Density"),
        "case": tr("Letter case"),
        "sheet": tr("Sheet or arrays"),
        "priors": tr("Priors"),
    }


def case_titles() -> dict[str, str]:
    """The entries of the menu for letter case."""
    return {"fold": tr("F and f are one class"), "keep": tr("F and f differ")}


def _as_control(name: str, value: str) -> str:
    if title := control_titles().get(name):
        return f"“{title} → {case_titles().get(value, value)}”" if value else f"“{title}”"
    flag = "no-" * (value == "False") + name.replace("_", "-")
    option = f"--{flag}" if value in ("", "True", "False") else f"--{flag} {value}"
    return tr("{option} (an option of the command line)", option=option)


def page_text(message: Message) -> str:
    """A message with its settings named as the page's controls."""
    token = naming.set(_as_control)
    try:
        return message.text()
    finally:
        naming.reset(token)


def card(title: str, name: str) -> ui.card:
    """A titled box that tests and screen readers find by `name`."""
    box = ui.card().props(f"flat bordered role=region data-name={name}").classes("w-full gap-2 p-3")
    box.props["aria-label"] = title
    with box:
        ui.label(title).classes("text-lg font-bold").props("role=heading aria-level=2")
    return box


class Alert:
    """A place for the library's complaint, hidden while there is none."""

    def __init__(self, message: Message | None = None) -> None:
        self.label = ui.label().props("role=alert").classes("text-red-900 bg-red-50 p-2 rounded")
        self.label.classes("w-full whitespace-pre-wrap break-words")
        self.show(message)

    def show(self, message: Message | None) -> None:
        self.label.text = page_text(message) if message else ""
        self.label.visible = bool(message)


class Dial:
    """A number as a field, and with a `track` also as a slider.

    `get` reads the value and `put` stores it, so several dials can show the same setting.
    """

    def __init__(
        self,
        title: str,
        get: Callable[[], float],
        put: Callable[[float], Any],
        track: Track | None = None,
    ) -> None:
        self.get, self.put, self.quiet, self.slider = get, put, False, None
        with ui.row(wrap=False).classes("w-full items-center gap-3"):
            if track:
                ui.label(title).classes("w-32 shrink-0 break-words leading-tight")
                low, high, step = track
                self.slider = ui.slider(min=low, max=high, step=step, value=get())
                self.slider.on_value_change(self._moved)
                self.slider.props["aria-label"] = title
            self.field = ui.number(step=track[2] if track else 1, on_change=self._moved)
            self.field.props("dense outlined").classes("w-24 shrink-0" if track else "w-full")
            self.field.props["aria-label"] = title
        # An emptied field changes nothing, so it shows the value in use again.
        self.field.on("blur", lambda: self._show(self.field) if self.field.value is None else None)
        self._show(self.field)

    def _moved(self, event: Any) -> Any:
        return None if self.quiet or event.value is None else self.put(float(event.value))

    def _show(self, control: Any) -> None:
        self.quiet = True
        control.value = float(f"{self.get():.6g}")
        self.quiet = False

    def refresh(self) -> None:
        """Show the stored value, leaving alone a field that already holds it."""
        for control in filter(None, (self.field, self.slider)):
            if control.value is not None and not isclose(control.value, self.get(), rel_tol=1e-5):
                self._show(control)
