"""Where the classes come from: known densities, or the visitor's own data."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

import msgspec
from nicegui import events, ui

from minrisk.explore.session import MAX_UPLOAD_BYTES, Session, columns_of, data_keys, label_of
from minrisk.explore.widgets import Dial, card
from minrisk.language import tr

if TYPE_CHECKING:
    from minrisk.explore.page import Page

MAX_PASTED_CHARACTERS = 250_000


def known_panel(page: "Page") -> None:
    """Each class's mean and variance, and the samples to decide."""
    session = page.session

    def change(**keys: Any) -> None:
        page.attempt(lambda: session.load(msgspec.structs.replace(session.keys, **keys)))

    def dial(name: str, key: str, title: str, track: tuple[float, float, float]) -> Dial:
        def densities() -> dict[str, Any]:
            return dict(session.keys.gaussians or {})

        def put(value: float) -> None:
            change(
                gaussians=densities()
                | {name: msgspec.structs.replace(densities()[name], **{key: value})}
            )

        return Dial(title, lambda: getattr(densities()[name], key), put, track)

    with card(tr("Class densities"), "classes"):
        for name in session.names:
            page.dials.append(dial(name, "mean", tr("Mean of {label}", label=name), (-5, 5, 0.1)))
            page.dials.append(
                dial(name, "var", tr("Variance of {label}", label=name), (0.05, 10, 0.05))
            )
        rows = ui.textarea(
            tr("Samples to decide"),
            value=str(session.keys.rows),
            on_change=lambda e: change(rows=e.value + "\n"),
        )
        rows.props(f"outlined dense rows=3 debounce=400 maxlength={MAX_PASTED_CHARACTERS}").classes(
            "w-full"
        )


@dataclass
class Choices:
    """What the visitor gave and picked, kept even when it cannot be fitted."""

    files: dict[str, bytes] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    pasted: str = ""
    label: str | None = None
    features: list[str] = field(default_factory=list)
    density: str = "qda"
    case: str | None = None
    sheet: str | None = None

    def load(self, session: Session) -> None:
        """Read and fit. The columns are listed first, so that a bad label can be changed."""
        self.columns = columns_of(*next(iter(self.files.items())), self.sheet or None)
        picked = (self.label, self.features, self.density, self.case, self.sheet)
        session.load(data_keys(list(self.files), *picked), self.files)


def data_panel(page: "Page", choices: Choices) -> None:
    """Drop or paste data, see what was understood, and pick the columns and the density."""
    session = page.session

    async def take(files: dict[str, bytes]) -> None:
        choices.files, choices.columns, choices.label, choices.features = files, [], None, []
        choices.sheet = None
        await page.reload(lambda: choices.load(session))

    async def uploaded(event: events.MultiUploadEventArguments) -> None:
        await take({PureWindowsPath(file.name).name: await file.read() for file in event.files})

    def choose(key: str) -> Callable[[Any], Awaitable[None]]:
        async def changed(event: Any) -> None:
            setattr(choices, key, event.value)
            await page.reload(lambda: choices.load(session))

        return changed

    limit = tr("{size} MB at most", size=MAX_UPLOAD_BYTES // 2**20)
    with card(tr("Your own data"), "data"):
        ui.upload(
            label=tr("Drop a file here, or one per class ({limit})", limit=limit),
            multiple=True,
            auto_upload=True,
            max_total_size=MAX_UPLOAD_BYTES,
            on_multi_upload=uploaded,
            on_rejected=page.handler(
                lambda: page.data_message.show(
                    tr("Too large: {limit}. The command line has no limit.", limit=limit)
                )
            ),
        ).props("flat bordered batch").classes("w-full")
        paste = ui.textarea(tr("Or paste rows or arrays")).bind_value(choices, "pasted")
        paste.props(f"outlined dense rows=2 maxlength={MAX_PASTED_CHARACTERS}").classes("w-full")
        with ui.row():
            ui.button(
                tr("Use pasted text"),
                on_click=lambda: take({"pasted.txt": choices.pasted.encode()}),
            ).props("outline no-caps")
            if session.files:
                ui.button(
                    tr("Back to the cell lab"), on_click=lambda: page.reload(session.open_lab)
                ).props("outline no-caps")
        page.place_data_message()
        if not choices.files:
            return
        if current := session.files is choices.files:
            notices = [*session.part.notes, *session.live.model.notices]
            ui.label(" ".join(n.text() for n in notices)).props("data-name=understood").classes(
                "break-words w-full"
            )
        label = choices.label or (label_of(session.part) if current else None)
        cases = {"fold": tr("F and f are one class"), "keep": tr("F and f differ")}
        controls = [
            ui.select(
                choices.columns,
                label=tr("Label"),
                value=label if label in choices.columns else None,
                on_change=choose("label"),
                clearable=True,
            ),
            ui.select(
                choices.columns,
                label=tr("Features (all if empty)"),
                value=[f for f in choices.features if f in choices.columns],
                multiple=True,
                on_change=choose("features"),
            ),
            ui.select(
                list(TAKES), label=tr("Density"), value=choices.density, on_change=choose("density")
            ),
            ui.select(
                cases,
                label=tr("Letter case"),
                value=choices.case,
                on_change=choose("case"),
                clearable=True,
            ),
            ui.input(
                tr("Sheet or arrays"), value=choices.sheet or "", on_change=choose("sheet")
            ).props("debounce=1000"),
        ]
        for control in controls:
            control.props("outlined dense").classes("w-full")
