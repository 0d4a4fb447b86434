"""The panels of priors, losses and known densities."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from msgspec import structs
from nicegui import ui

from minrisk.decision.formula import set_off
from minrisk.explore.state import State
from minrisk.explore.widgets import Alert, Dial, Host, Track, card, remark, text_box, typed_numbers
from minrisk.inputs.labels import texts
from minrisk.inputs.values import number
from minrisk.io.tables.pasted import parse_array
from minrisk.language import tr
from minrisk.messages import InputError, Message

# Even in wide characters, this fits in one message to the server.
MAX_TYPED_CHARACTERS = 250_000
_SEND = f"event => emit([...event.target.value].slice(0, {MAX_TYPED_CHARACTERS + 1}).join(''))"
_MOST_COST = 1e12


class Settings:
    """Built for one set of classes; `refresh` then follows the state."""

    def __init__(self, page: Host) -> None:
        self.page, self.dials, state = page, list[Dial](), page.state
        self._priors()
        self._losses()
        model = state.problem.model
        if not state.problem.sample and model.source.measured and not model.schema.categories:
            with card(tr("Class densities"), "classes"):
                if state.given.keys.gaussians and model.schema.on_a_line:
                    for k in range(len(state.names)):
                        self._density(k)
                self._samples()

    def refresh(self) -> None:
        """Show the page's state."""
        state = self.page.state
        for dial in self.dials:
            dial.refresh()
        self.reject.value = state.stakes.rejecting
        self.shares.visible = state.stakes.priors is None
        self.unset.visible = bool(state.stakes.priors and state.problem.sample)

    def _dial(
        self,
        title: str,
        get: Callable[[State], float],
        put: Callable[[State, Any], State],
        track: Track | None,
    ) -> None:
        self.dials.append(Dial(self.page, title, get, put, track))

    def _priors(self) -> None:
        def put(k: int, state: State, value: object) -> State:
            return state.with_prior(k, number(value, Message("A prior"), 0, 1, ends=False))

        with card(tr("Priors"), "priors"):
            for k, name in enumerate(self.page.state.names):
                get = partial(lambda k, state: state.priors[k], k)
                self._dial(f"P({name})", get, partial(put, k), (0.01, 0.99, 0.01))
            self.shares, alert = remark(tr("These are the shares of the rows.")), Alert()
            self.unset = ui.button(tr("Use the shares of the rows")).props("flat dense no-caps")
            self.unset.on_click(
                lambda: self.page.change(lambda s: s.with_stakes(priors=None), alert)
            )

    def _cost(self, title: str, a: int, k: int, track: Track | None = None) -> None:
        def put(state: State, value: object) -> State:
            # Gains make sense only in a table that came with some.
            low = -_MOST_COST if min(map(min, state.stakes.costs)) < 0 else 0
            cost = number(value, Message("A cost"), low, _MOST_COST)
            return replace(state, stakes=state.stakes.with_cost(a, k, cost))

        self._dial(title, lambda state: state.stakes.costs[a][k], put, track)

    def _losses(self) -> None:
        page, stakes, names = self.page, self.page.state.stakes, self.page.state.names

        def put(state: State, value: object) -> State:
            return state.with_stakes(reject_cost=number(value, Message("The reject cost"), 0))

        async def allow(event: Any) -> None:
            await page.change(lambda state: state.with_stakes(rejecting=event.args), alert)

        with card(tr("Loss table"), "loss"):
            grid = ui.grid(columns=f"6rem repeat({len(names)}, minmax(3rem, 1fr))")
            with grid.classes("w-full gap-2 items-center overflow-x-auto"):
                ui.label(tr("Decision \\ truth")).classes("leading-tight")
                for name in names:
                    ui.label(name).classes("font-bold break-words")
                for a, action in enumerate(texts(stakes.actions or names)):
                    heading = ui.label(tr("decide {action}", action=set_off(action)))
                    heading.classes("font-bold break-words leading-tight")
                    for j, truth in enumerate(names):
                        cell = {"action": action, "truth": truth}
                        self._cost(tr("Cost of deciding {action} on {truth}", **cell), a, j)
            if (k := stakes.positive) is not None and stakes.actions is None:
                self._cost(tr("Missing {label}", label=names[k]), 1 - k, k, (0, 20, 0.1))
                self._cost(tr("False alarm"), k, 1 - k, (0, 20, 0.1))
            self.reject, alert = ui.switch(tr("Allow reject")), Alert()
            self.reject.on("update:model-value", allow, [None])
            self._dial(tr("Reject cost"), lambda state: state.stakes.reject_cost, put, (0, 2, 0.01))

    def _density(self, k: int) -> None:
        name = self.page.state.names[k]

        def changed(state: State, **keys: float | None) -> State:
            known = state.given.keys.gaussians or {}
            return state.with_known(gaussians=known | {name: structs.replace(known[name], **keys)})

        self._dial(
            tr("Mean of {label}", label=name),
            lambda state: state.problem.model.source.gaussians[k].mean.item(),
            lambda state, value: changed(state, mean=number(value, Message("A mean"))),
            (-5, 5, 0.1),
        )
        self._dial(
            tr("Variance of {label}", label=name),
            lambda state: state.problem.model.source.gaussians[k].cov.item(),
            lambda state, value: changed(
                state, var=number(value, Message("A variance"), 0, ends=False), sd=None, cov=None
            ),
            (0.05, 10, 0.05),
        )

    def _samples(self) -> None:
        def put(text: str, state: State) -> State:
            if len(text) > MAX_TYPED_CHARACTERS:
                raise InputError(
                    "This box takes {limit:,} characters at most.",
                    "Decide more rows on the command line.",
                    limit=MAX_TYPED_CHARACTERS,
                )
            if not text.strip():
                return state.with_known(rows=None)
            rows = parse_array(typed_numbers(text), tr("Samples to decide"), 1)
            flat = state.problem.model.schema.size == 1
            return state.with_known(rows=(rows.ravel() if flat else rows).tolist())

        rows = self.page.state.problem.rows
        lines = [" ".join(map(str, row)) for row in ([] if rows is None else rows.array().tolist())]
        gap = " " if self.page.state.problem.model.schema.size == 1 else "\n"
        box, alert = text_box(tr("Samples to decide"), gap.join(lines)), Alert()
        box.on(
            "change",
            lambda event: self.page.change(partial(put, event.args), alert),
            js_handler=_SEND,
        )
