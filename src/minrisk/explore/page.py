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
from minrisk.explore.widgets import Dial, Message, card
from minrisk.inputs.values import number
from minrisk.language import Language, tr
from minrisk.messages import InputError

_CSS = """
body, .q-field, .q-btn, .q-table td, .q-table th { font-size: 16px !important; }
.q-table--dense .q-table :is(td, th) { padding-inline: 4px !important; }
.q-uploader__list { display: none; }
.q-uploader__subtitle { display: none; }
.q-btn:focus-visible, .q-slider--focus .q-slider__thumb { outline: 3px solid #d55e00; }
"""


class Page:
    """One visitor's page."""

    def __init__(self, lang: Language) -> None:
        self.lang, self.session, self.choices = lang, Session(), Choices()
        self.complaint, self.busy = "", asyncio.Lock()
        self.dials: list[Dial] = []
        self.waiting: list[Callable[[], Any]] = []
        ui.add_css(_CSS)
        ui.colors(primary="#005a8e")
        self.root = ui.column().classes("w-full gap-3")
        with language.using(lang):
            self.session.open_lab()
        self.build()

    def handler(self, action: Callable[[], Any]) -> Callable[[], Any]:
        """`action`, run in the page's language."""

        def run() -> Any:
            with language.using(self.lang):
                return action()

        return run

    def attempt(self, change: Callable[[], Any]) -> None:
        """Apply a quick change and redraw, or say why not."""
        if self.busy.locked():
            self.waiting.append(change)
            return
        with language.using(self.lang):
            try:
                change()
                self.results.draw(self.session.frame())
            except InputError as error:
                self.message.show(error)
                return
        self.message.show("")
        for dial in self.dials:
            dial.refresh()

    async def _slowly(self, job: Callable[[], Any]) -> Any:
        async with self.busy:
            self.spinner.visible = True
            try:
                return await asyncio.to_thread(self.handler(job))
            finally:
                self.spinner.visible = False

    async def reload(self, change: Callable[[], Any]) -> None:
        """Apply a change that refits, and build the page anew. A failure keeps the old model."""
        try:
            await self._slowly(change)
            self.complaint = ""
        except InputError as error:
            self.complaint = str(error)
        self.build()

    async def _download(self, name: str, make: Callable[[], bytes]) -> None:
        try:
            ui.download.content(await self._slowly(make), name)
        except InputError as error:
            self.message.show(error)
        # The controls already show what was changed meanwhile, so the results must follow.
        waiting, self.waiting = self.waiting, []
        for change in waiting:
            self.attempt(change)

    def _translate(self, event: Any) -> None:
        self.lang, session = event.value, self.session
        if session.keys.gaussians:
            with language.using(self.lang):
                keys = lab_keys()
                keys.gaussians = dict(
                    zip(keys.gaussians or (), session.keys.gaussians.values(), strict=True)
                )
                keys.rows = session.keys.rows
                session.load(keys)
        self.build()

    def place_data_message(self) -> None:
        """Put the complaint about the data, if any, where the data is given."""
        self.data_message = Message()
        hint = tr("On this page, the menus below take the place of the options.")
        self.data_message.show(self.complaint + f"\n{hint}" * (" --" in self.complaint))

    def build(self) -> None:
        """Lay the page out for the session's model."""
        self.root.clear()
        self.dials, self.waiting = [], []
        with language.using(self.lang), self.root:
            self.root.props(f"lang={'zh-CN' if self.lang == 'zh' else 'en'}")
            self._header()
            with ui.element().classes(
                "flex flex-col lg:flex-row flex-nowrap w-full gap-3 items-start"
            ):
                with ui.column().classes("w-full lg:w-[27rem] shrink-0 gap-3"):
                    self.message = Message()
                    self._priors()
                    self._losses()
                    if self.session.keys.gaussians:
                        known_panel(self)
                    data_panel(self, self.choices)
                with ui.column().classes("w-full min-w-0 gap-3"):
                    self.results = Results(
                        self.session.frame(), lambda i: self.attempt(partial(self.session.pick, i))
                    )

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
            ui.label(f"minrisk · {session.part.title}").classes("text-2xl font-bold").props(
                "role=heading aria-level=1"
            )
            self.spinner = ui.spinner(size="md")
            self.spinner.visible = False
            ui.space()
            for title, (name, make) in downloads.items():
                ui.button(
                    title, icon="download", on_click=partial(self._download, name, make)
                ).props("flat dense no-caps")
            ui.toggle(
                {"en": "English", "zh": "中文"}, value=self.lang, on_change=self._translate
            ).props("no-caps unelevated")

    def _dial(
        self,
        title: str,
        get: Callable[[], float],
        put: Callable[[float], Any],
        track: tuple[float, float, float] | None = None,
    ) -> None:
        self.dials.append(Dial(title, get, lambda value: self.attempt(partial(put, value)), track))

    def _priors(self) -> None:
        session = self.session

        def put(k: int, value: float) -> None:
            session.set_prior(k, number(value, "A prior", 0, 1, ends=False))

        with card(tr("Priors"), "priors"):
            for k, name in enumerate(session.names):
                self._dial(
                    f"P({name})",
                    partial(lambda k: session.priors[k], k),
                    partial(put, k),
                    (0.01, 0.99, 0.01),
                )

    def _losses(self) -> None:
        session, names = self.session, self.session.names

        def cost(
            title: str, a: int, k: int, track: tuple[float, float, float] | None = None
        ) -> None:
            def put(value: float) -> None:
                session.costs[a][k] = number(value, "A cost", 0, 1e12)

            self._dial(title, lambda: session.costs[a][k], put, track)

        def reject(value: float) -> None:
            session.reject_cost, session.rejecting = number(value, "The reject cost", 0), True
            switch.value = True

        with card(tr("Loss table"), "loss"):
            with ui.grid(columns=f"8rem repeat({len(names)}, minmax(5rem, 1fr))").classes(
                "w-full gap-2 items-center overflow-x-auto"
            ):
                ui.label(tr("Decision \\ truth"))
                for name in names:
                    ui.label(name).classes("font-bold break-words")
                for a, action in enumerate(names):
                    ui.label(tr("decide {action}", action=action)).classes("font-bold break-words")
                    for k, truth in enumerate(names):
                        cost(
                            tr("Cost of deciding {action} on {truth}", action=action, truth=truth),
                            a,
                            k,
                        )
            if len(names) == 2:
                k = session.positive
                cost(tr("Missing {label}", label=names[k]), 1 - k, k, (0, 20, 0.1))
                cost(tr("False alarm"), k, 1 - k, (0, 20, 0.1))
            switch = ui.switch(
                tr("Allow reject"),
                value=session.rejecting,
                on_change=lambda e: self.attempt(partial(setattr, session, "rejecting", e.value)),
            )
            self._dial(tr("Reject cost"), lambda: session.reject_cost, reject, (0, 2, 0.01))
