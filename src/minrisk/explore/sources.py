"""Where the classes come from: known densities, or the visitor's own data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from typing import Any, Protocol

from msgspec import convert, structs
from nicegui import events, ui

from minrisk import language
from minrisk.explore.session import MAX_UPLOAD_BYTES, Session
from minrisk.explore.widgets import Alert, Track, card, case_titles, control_titles, page_text
from minrisk.inputs.values import number
from minrisk.io.study_file import PartKeys
from minrisk.io.tables.reader import MemoryFile, read_batches
from minrisk.io.tables.table import FileOptions
from minrisk.language import Language, tr
from minrisk.messages import Message
from minrisk.methods.registry import DENSITIES


class Host(Protocol):
    """What the panels need of the page that holds them."""

    session: Session
    lang: Language
    complaint: Message | None
    refreshers: list[Callable[[], Any]]

    def dial(self, title: str, get: Any, put: Any, track: Any) -> None: ...

    def attempt(self, change: Callable[[], Any]) -> Any: ...

    async def reload(self, change: Callable[[], Any]) -> None: ...


MAX_PASTED_CHARACTERS = 250_000


def known_panel(page: Host) -> None:
    """Each class's mean and variance, and the samples to decide."""
    session = page.session

    def dial(name: str, key: str, title: str, track: Track) -> None:
        def put(value: float) -> None:
            if key == "var":
                number(value, Message("A variance"), 0, ends=False)
            densities = dict(session.keys.gaussians or {})
            densities[name] = structs.replace(densities[name], **{key: value})
            session.load(structs.replace(session.keys, gaussians=densities))

        page.dial(title, lambda: getattr((session.keys.gaussians or {})[name], key), put, track)

    def typed(event: Any) -> Any:
        text = event.value + "\n"  # Several lines are rows, and never a file's name.
        return page.attempt(lambda: session.load(structs.replace(session.keys, rows=text)))

    with card(tr("Class densities"), "classes"):
        for name in session.names:
            dial(name, "mean", tr("Mean of {label}", label=name), (-5, 5, 0.1))
            dial(name, "var", tr("Variance of {label}", label=name), (0.05, 10, 0.05))
        rows = session.keys.rows
        text = rows if isinstance(rows, str) else " ".join(map(str, rows or ()))
        box = ui.textarea(tr("Samples to decide"), value=text, on_change=typed).classes("w-full")
        box.props(f"outlined dense rows=3 debounce=400 maxlength={MAX_PASTED_CHARACTERS}")


@dataclass
class Choices:
    """What the visitor gave and picked, kept even when it cannot be fitted."""

    files: dict[str, bytes] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    pasted: str = ""
    label: str | None = None
    features: list[str] = field(default_factory=list)
    density: str = "auto"
    case: str | None = None
    sheet: str | None = None

    def load(self, session: Session) -> None:
        """Read and fit. The columns are listed first, so that a bad label can be changed."""
        first = MemoryFile(*next(iter(self.files.items())))
        self.columns = next(read_batches(first, FileOptions(self.sheet or None))).columns
        picked = {k: value for k, value in vars(self).items() if value and k in control_titles()}
        title = ", ".join(PureWindowsPath(name).stem for name in list(self.files)[:3])
        keys = convert({"title": title, "data": list(self.files), **picked}, PartKeys)
        session.load(keys, self.files)


def _understood(session: Session) -> str:
    return " ".join(map(page_text, [*session.problem.notes, *session.problem.model.notices]))


def data_panel(page: Host, choices: Choices) -> None:
    """Drop or paste data, see what was understood, and pick the columns and the density."""
    session = page.session

    async def take(files: dict[str, bytes]) -> None:
        choices.files, choices.columns, choices.label, choices.features = files, [], None, []
        choices.sheet = None
        await page.reload(lambda: choices.load(session))

    async def uploaded(event: events.MultiUploadEventArguments) -> None:
        await take({PureWindowsPath(file.name).name: await file.read() for file in event.files})

    async def choose(key: str, event: Any) -> None:
        setattr(choices, key, event.value)
        await page.reload(lambda: choices.load(session))

    def refuse() -> None:
        with language.using(page.lang):
            alert.show(Message("Too large: {limit}. The command line has no limit.", limit=limit))

    limit = tr("{size} MB at most", size=MAX_UPLOAD_BYTES // 2**20)
    with card(tr("Your own data"), "data"):
        ui.upload(
            label=tr("Drop a file here, or one per class ({limit})", limit=limit),
            multiple=True,
            auto_upload=True,
            max_total_size=MAX_UPLOAD_BYTES,
            on_multi_upload=uploaded,
            on_rejected=refuse,
        ).props("flat bordered batch").classes("w-full")
        paste = ui.textarea(tr("Or paste rows or arrays")).bind_value(choices, "pasted")
        paste.props(f"outlined dense rows=2 maxlength={MAX_PASTED_CHARACTERS}").classes("w-full")
        with ui.row():
            use = ui.button(tr("Use pasted text")).props("outline no-caps")
            use.on_click(lambda: take({"pasted.txt": choices.pasted.encode()}))
            if session.files:
                back = ui.button(tr("Back to the cell lab")).props("outline no-caps")
                back.on_click(lambda: page.reload(session.open_lab))
        alert = Alert(page.complaint)
        if not choices.files:
            return
        label, training = choices.label, session.problem.model.training
        if session.files is choices.files and training:
            label = label or training.label
            understood = ui.label().props("data-name=understood").classes("break-words w-full")
            page.refreshers.append(lambda: understood.set_text(_understood(session)))
            page.refreshers[-1]()

        def menu(key: str, options: Any, value: Any, **how: Any) -> None:
            changed, title = partial(choose, key), control_titles()[key]
            box = ui.select(options, label=title, value=value, on_change=changed, **how)
            box.props("outlined dense").classes("w-full")

        columns = choices.columns
        menu("label", columns, label if label in columns else None, clearable=True)
        menu("features", columns, [f for f in choices.features if f in columns], multiple=True)
        menu("density", DENSITIES, choices.density)
        menu("case", case_titles(), choices.case, clearable=True)
        sheet = ui.input(control_titles()["sheet"], value=choices.sheet or "").classes("w-full")
        sheet.props("outlined dense debounce=1000").on_value_change(partial(choose, "sheet"))
