"""The page: settings on the left, results on the right."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from minrisk import language
from minrisk.explore.results import Results
from minrisk.explore.session import Session, lab_keys
from minrisk.explore.sources import Choices, data_panel, known_panel
from minrisk.explore.widgets import Alert, Dial, Track, card
from minrisk.inputs.values import number
from minrisk.language import Language, tr
from minrisk.messages import InputError, Message

_CSS = """
body, .q-field, .q-btn, .q-table td, .q-table th { font-size: 16px !important; }
.q-table--dense .q-table :is(td, th) { padding-inline: 4px !important; }
.q-uploader__list { display: none; }
.q-uploader__subtitle { display: none; }
.q-btn:focus-visible, .q-slider--focus .q-slider__thumb { outline: 3px solid #d55e00; }
"""
_SIDE_BY_SIDE = "flex flex-col lg:flex-row flex-nowrap w-full gap-3 items-start"


class Page:
    """One visitor's page."""

    def __init__(self, lang: Language) -> None:
        with language.using(lang):
            self.lang, self.session, self.choices = lang, Session(), Choices()
        self.busy = asyncio.Lock()
        self.complaint: Message | None = None
        self.refreshers: list[Callable[[], Any]] = []
        self.waiting: list[Callable[[], Any]] = []
        ui.add_css(_CSS)
        ui.colors(primary="#005a8e")
        self.root = ui.column().classes("w-full gap-3")
        self.build()

    async def attempt(self, change: Callable[[], Any]) -> None:
        """Apply a change and redraw, or say why not. Those made during a slow job go together."""
        self.waiting.append(change)
        async with self.busy:
            if not self.waiting:
                return
            complaint = None
            with language.using(self.lang):
                while self.waiting:
                    try:
                        self.waiting.pop(0)()
                    except InputError as error:
                        complaint = error.message
                try:
                    self.results.draw(self.session.frame())
                except InputError as error:
                    complaint = error.message
                self.alert.show(complaint)
                # A control that was refused, or has moved again, keeps what the visitor put there.
                for refresh in () if complaint or self.waiting else self.refreshers:
                    refresh()

    async def _slowly(self, job: Callable[[], Any]) -> Any:
        self.spinner.visible = True
        try:
            with language.using(self.lang):
                return await asyncio.to_thread(job)
        finally:
            self.spinner.visible = False

    async def reload(self, change: Callable[[], Any]) -> None:
        """Apply a change that refits, and build the page anew. A failure keeps the old model."""
        async with self.busy:
            try:
                await self._slowly(change)
                self.complaint = None
            except InputError as error:
                self.complaint = error.message
            self.build()

    async def _download(self, name: str, make: Callable[[], bytes]) -> None:
        async with self.busy:
            try:
                ui.download.content(await self._slowly(make), name)
            except InputError as error:
                with language.using(self.lang):
                    self.alert.show(error.message)

    async def _translate(self, event: Any) -> None:
        async with self.busy:
            self.lang, session = event.value, self.session
            if known := session.keys.gaussians:
                with language.using(self.lang):
                    keys = lab_keys()
                    keys.gaussians = dict(zip(keys.gaussians or (), known.values(), strict=True))
                    keys.rows = session.keys.rows
                    session.load(keys, None, session.settings)
            self.build()

    def build(self) -> None:
        """Lay the page out for the session's model."""
        self.root.clear()
        self.refreshers, self.waiting = [], []
        with language.using(self.lang), self.root:
            self.root.props(f"lang={'zh-CN' if self.lang == 'zh' else 'en'}")
            self._header()
            with ui.element().classes(_SIDE_BY_SIDE):
                with ui.column().classes("w-full lg:w-[27rem] shrink-0 gap-3"):
                    self.alert = Alert()
                    self._priors()
                    self._losses()
                    if self.session.keys.gaussians:
                        known_panel(self)
                    data_panel(self, self.choices)
                with ui.column().classes("w-full min-w-0 gap-3"):
                    self.results = Results(self.session.frame(), self._pick)

    def _pick(self, corner: int) -> Any:
        return self.attempt(partial(self.session.pick, corner))

    def _header(self) -> None:
        session = self.session
        downloads: dict[str, tuple[str, Callable[[], bytes]]] = {
            tr("Report (Word)"): ("report.docx", partial(session.report_file, "docx")),
            tr("Report (HTML)"): ("report.html", partial(session.report_file, "html")),
            tr("Decisions"): ("decisions.csv", session.decisions_file),
            tr("Model"): ("model.json", session.model_file),
            tr("Study file"): ("study.toml", session.study_file),
        }
        with ui.row().classes("w-full items-center gap-2"):
            heading = ui.label(f"minrisk · {session.problem.title}")
            heading.classes("text-2xl font-bold").props("role=heading aria-level=1")
            self.spinner = ui.spinner(size="md")
            self.spinner.visible = False
            ui.space()
            for title, (name, make) in downloads.items():
                download = partial(self._download, name, make)
                ui.button(title, icon="download", on_click=download).props("flat dense no-caps")
            toggle = ui.toggle({"en": "English", "zh": "中文"}, value=self.lang)
            toggle.on_value_change(self._translate).props("no-caps unelevated")

    def dial(
        self, title: str, get: Callable[[], float], put: Callable[[float], Any], track: Track | None
    ) -> None:
        """Add a control that reads a number with `get` and changes it with `put`."""
        dial = Dial(title, get, lambda value: self.attempt(partial(put, value)), track)
        self.refreshers.append(dial.refresh)

    def _priors(self) -> None:
        session = self.session

        def put(k: int, value: float) -> None:
            session.set_prior(k, number(value, Message("A prior"), 0, 1, ends=False))

        with card(tr("Priors"), "priors"):
            for k, name in enumerate(session.names):
                get = partial(lambda k: session.priors[k], k)
                self.dial(f"P({name})", get, partial(put, k), (0.01, 0.99, 0.01))

    def _losses(self) -> None:
        settings, names = self.session.settings, self.session.names

        def cost(title: str, a: int, k: int, track: Track | None = None) -> None:
            def put(value: float) -> None:
                settings.costs[a][k] = number(value, Message("A cost"), 0, 1e12)

            self.dial(title, lambda: settings.costs[a][k], put, track)

        def reject(value: float) -> None:
            settings.reject_cost = number(value, Message("The reject cost"), 0)
            settings.rejecting = switch.value = True

        def allow(event: Any) -> Any:
            return self.attempt(partial(setattr, settings, "rejecting", event.value))

        with card(tr("Loss table"), "loss"):
            grid = ui.grid(columns=f"8rem repeat({len(names)}, minmax(5rem, 1fr))")
            with grid.classes("w-full gap-2 items-center overflow-x-auto"):
                ui.label(tr("Decision \\ truth"))
                for name in names:
                    ui.label(name).classes("font-bold break-words")
                for a, action in enumerate(names):
                    ui.label(tr("decide {action}", action=action)).classes("font-bold break-words")
                    for j, truth in enumerate(names):
                        cell = {"action": action, "truth": truth}
                        cost(tr("Cost of deciding {action} on {truth}", **cell), a, j)
            if (k := settings.positive) is not None:
                cost(tr("Missing {label}", label=names[k]), 1 - k, k, (0, 20, 0.1))
                cost(tr("False alarm"), k, 1 - k, (0, 20, 0.1))
            switch = ui.switch(tr("Allow reject"), value=settings.rejecting, on_change=allow)
            self.dial(tr("Reject cost"), lambda: settings.reject_cost, reject, (0, 2, 0.01))
