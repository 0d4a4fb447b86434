"""The page: settings on the left, results on the right."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from nicegui import ui

from minrisk import language
from minrisk.explore.background import BackgroundFit
from minrisk.explore.downloads import Maker, offered
from minrisk.explore.results import Results
from minrisk.explore.settings import Settings
from minrisk.explore.sources import Sources
from minrisk.explore.state import State
from minrisk.explore.widgets import Alert, Edit
from minrisk.language import Language, tr
from minrisk.messages import InputError, Message

_CSS = """
body, .q-field, .q-btn, .q-table td, .q-table th { font-size: 16px !important; }
.q-table--dense .q-table :is(td, th) { padding-inline: 4px !important; }
.q-field--dense .q-field__control { padding-inline: 8px !important; }
.q-uploader__list, .q-uploader__subtitle { display: none; }
.q-btn:focus-visible, .q-slider--focus .q-slider__thumb { outline: 3px solid #d55e00; }
.nicegui-content { padding: 8px !important; gap: 8px !important; }
@media (min-width: 900px) {
    .nicegui-content { height: 100vh; }
    .sides { flex-flow: row nowrap !important; min-height: 0; flex: 1; }
    .sides > * { overflow-y: auto; height: 100%; }
    .sides > :last-child { scroll-padding-top: 7rem; }
    .sides > :first-child { width: clamp(22rem, 28vw, 27rem) !important; flex: none; }
}
"""
# Any message makes the browser go over the whole page, so quick work is not announced.
_QUICK_SECONDS = 0.3


@dataclass
class Visit:
    """Holds a visitor's `state` from one loading of the page to the next."""

    state: State
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)
    fit: BackgroundFit | None = None

    def follow(self) -> None:
        """Run the fit that the state awaits, and no other."""
        awaited = self.state.awaited
        if self.fit and self.fit.given is not awaited:
            self.fit.stopped, self.fit = True, None
        if awaited and not self.fit:
            self.fit = BackgroundFit(awaited)


class Page:
    """One visit, in one language. `address` gives that of the same visit in a language."""

    def __init__(self, visit: Visit, lang: Language, address: Callable[[Language], str]) -> None:
        self.visit, self.lang, self.jobs = visit, lang, 0
        self.drawn: State | None = None
        ui.add_css(_CSS)
        ui.colors(primary="#005a8e")
        with language.using(lang):
            self._header(address)
            self._banner()
            with ui.element().classes("sides flex flex-col w-full gap-2"):
                with ui.column(wrap=False).classes("w-full gap-2").props("data-name=controls"):
                    self.left = ui.column().classes("w-full gap-2")
                    self.sources = Sources(self)
                self.right = ui.column(wrap=False).classes("w-full min-w-0 gap-2")
            if visit.busy.locked():  # The page was reloaded during a fit.
                self.working.visible = True
                ui.timer(0, partial(self.change, State.translated, self.alert), once=True)
            else:
                visit.state = visit.state.translated()
            self._draw()

    @property
    def state(self) -> State:
        """The work as it stands."""
        return self.visit.state

    async def change(self, edit: Edit, alert: Alert) -> bool:
        """Make the only kind of change there is: it succeeds whole, or `alert` says why not."""

        def drawable() -> State:
            state = edit(self.state)
            _ = state.frame
            return state

        async with self.visit.busy:
            if changed := await self._work(drawable, alert):
                self.visit.state = changed
            self._draw()
        return changed is not None

    async def _work(self, job: Callable[[], Any], alert: Alert) -> Any:
        """What a job gives, or None if it fails. The server goes on answering meanwhile."""
        loop, self.jobs = asyncio.get_running_loop(), self.jobs + 1
        late = loop.call_later(_QUICK_SECONDS, self.working.set_visibility, True)
        with language.using(self.lang):
            try:
                alert.show(None)
                self.alert.show(None)
                return await asyncio.to_thread(job)
            except InputError as error:
                alert.show(error.message)
            except Exception:
                alert.show(Message("That failed, and nothing was changed.", "See the terminal."))
                raise
            finally:
                late.cancel()
                self.jobs -= 1
                self.working.visible &= self.jobs > 0

    async def _download(self, name: str, make: Maker) -> None:
        async with self.visit.busy:  # Earlier edits count, and later ones need not wait.
            state = self.state
        if content := await self._work(partial(make, state), self.alert):
            ui.download.content(content, name)

    def _header(self, address: Callable[[Language], str]) -> None:
        with ui.row(wrap=False).classes("w-full items-center gap-3"):
            self.heading = ui.label().classes("text-2xl font-bold truncate")
            self.heading.props("role=heading aria-level=1")
            with ui.row(wrap=False).props("role=status data-name=working") as self.working:
                ui.spinner(size="sm")
                ui.label(tr("Working…"))
            self.working.visible = False
            ui.space()
            # The server would echo a ui.dropdown_button's closing late, and shut it once reopened.
            self.downloads = ui.element("q-btn-dropdown")
            self.downloads.props(
                "flat dense no-caps no-wrap auto-close icon=download color=primary"
            )
            self.downloads.props.update(
                dict.fromkeys(["label", "toggle-aria-label"], tr("Download"))
            )
            toggle = ui.toggle({"en": "English", "zh": "中文"}, value=self.lang)
            toggle.on_value_change(lambda event: ui.navigate.to(address(event.value)))
            toggle.props("no-caps no-wrap unelevated")
        self.alert = Alert()

    def _banner(self) -> None:
        with ui.row(wrap=False).props("data-name=fitting") as self.banner:
            self.banner.classes("w-full items-center gap-3 bg-blue-50 rounded px-2")
            ui.spinner(size="sm").classes("shrink-0")
            self.awaiting = ui.label().props("role=status").classes("grow")
            self.steps = ui.label().classes("whitespace-nowrap")
            stop = partial(self.change, partial(replace, awaited=None), self.alert)
            ui.button(tr("Stop"), on_click=stop).props("flat dense no-caps no-wrap")
        self.ticks = ui.timer(0.3, self._watch, active=False)

    async def _watch(self) -> None:
        """Show how far the slow fit is, and in the end its model or its error."""
        if not (fit := self.visit.fit):  # Another tab has dealt with it.
            self._draw()
        elif not fit.outcome.done():
            with language.using(self.lang):
                self.steps.text = fit.progress()
        else:
            try:
                await self.change(lambda state: state.completed(fit.outcome.result()), self.alert)
            finally:
                if fit.given is self.state.awaited:  # It failed, so the present model stays.
                    self.visit.state = replace(self.state, awaited=None)
                    self._draw()

    def _draw(self) -> None:
        with language.using(self.lang):
            self._show()

    def _show(self) -> None:
        state, drawn = self.state, self.drawn
        self.visit.follow()
        self.banner.visible = self.ticks.active = bool(state.awaited)
        if state.awaited:
            self.awaiting.text = tr(
                "Fitting a new model ({new}). Until then, results and downloads use {old}.",
                new=state.awaited.density,
                old=state.given.density,
            )
        if laid_anew := drawn is None or _layout(drawn) != _layout(state):
            with self.left.clear():
                self.settings = Settings(self)
        refitted = drawn is None or drawn.live is not state.live
        if laid_anew or (refitted and state.problem.sample):
            with self.right.clear():
                self.results = Results(self)
        if refitted:
            self.heading.text = f"minrisk · {state.problem.title}"
            with self.downloads.clear():
                for title, name, make in offered(state):
                    ui.item(title, on_click=partial(self._download, name, make))
        self.settings.refresh()
        self.sources.refresh()
        if drawn is not state:
            self.results.draw(state.frame)
        self.drawn = state


def _layout(state: State) -> tuple[object, ...]:
    """What the controls are built for. While it stays, none vanishes under the pointer."""
    kind = state.problem.sample is None, state.given.is_lab
    return state.names, state.stakes.actions, state.stakes.positive, kind
