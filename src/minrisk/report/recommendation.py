"""What a decision report advises, in plain words, for whoever has to sign it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from minrisk import plots
from minrisk.decision.formula import numeral
from minrisk.decision.loss import action_name
from minrisk.evaluation.evaluate import Evaluation
from minrisk.inputs.labels import label_text
from minrisk.language import tr
from minrisk.plots.style import class_text
from minrisk.report.blocks import (
    Block,
    Paragraph,
    Picture,
    Table,
    joined,
    percent,
    prose,
    said,
    together,
)
from minrisk.report.figures import capacity_figures
from minrisk.report.part_tables import action_text
from minrisk.report.tables import MOST_ROWS, cut, ordered_costs
from minrisk.study.advice import Advice, AdviceRange
from minrisk.study.run import Result

_USUAL_VOLUME = 1_000
_MOST_RANGES = 3
_MOST_PRICES = 4
_MOST_COLUMNS = 3
_MOST_EXPLAINED = 12


@dataclass(frozen=True)
class _Money:
    """Writes costs per item, and per `volume` of items."""

    volume: int
    currency: str

    def each(self, cost: float) -> str:
        amount = f"{cost:,.0f}" if abs(cost) >= 100 else numeral(round(cost, 12), 3)
        return f"{amount} {self.currency}".strip()

    def stated(self, cost: float | str) -> str:
        if isinstance(cost, str):
            return prose("the item's own {column}", column=cost).text
        return f"{numeral(cost)} {self.currency}".strip()

    def total(self, cost: float) -> str:
        return self.each(cost * self.volume)


def _money(part: Result) -> _Money:
    return _Money(part.problem.volume or _USUAL_VOLUME, part.problem.currency or "")


def recommendation(part: Result, advice: Advice) -> Iterator[Block]:
    """What to do, what it saves, what it asks, how that is known, and when it stops holding."""
    evidence, money = part.evidence, _money(part)
    yield from together(_headline(part, advice, money))
    yield from together(_drift(part))
    if advice.fixed_action is None:
        yield from together([prose("The rule:"), *in_words(part)])
    yield _cost_table(part, advice, evidence, money)
    if advice.fixed_action is None:
        yield from together(_workload(part, advice, money.volume))
    yield from together(_evidence(part, money))
    yield from together(_more_places(part, advice, money))
    yield from together(_ranges(part, advice))


def at_work(part: Result) -> Iterator[Block]:
    """For an appendix: cost against capacity, and the reasons for the decisions."""
    if allocation := part.allocation:
        for name, ax in capacity_figures(allocation).items():
            yield prose(
                "{exhibit} shows how the cost of {rows} items falls as places are added. It is "
                "expected under the model's probabilities, and not measured.",
                rows=len(allocation.risks),
            )
            yield Picture(name, tr("Cost against capacity"), plots.render(ax))
    if part.rows and part.problem.explain:
        yield prose(
            "{exhibit} gives the strongest reasons for each decision. The number in brackets is "
            "what that value adds to the log odds, against a typical item."
        )
        if allocation:
            yield prose("An item that was denied a place may have no reason but the lack of room.")
        rows = [
            [row.row, action_name(row.minimum_risk, part.model.classes), joined(row.reasons or ())]
            for row in part.rows.listed[:MOST_ROWS]
        ]
        table = Table(tr("Reasons"), [tr("Row"), tr("Decision"), tr("Reasons")], rows)
        yield cut(table, part.rows.total, _MOST_EXPLAINED)


def signature(dated: str | None) -> Paragraph:
    """The date, which is today's unless one is given, and a line to sign."""
    line = tr("Date: {date}", date=dated or date.today().isoformat())
    return said(f"{line}\u2003\u2003{tr('Approved by: {line}', line='_' * 24)}")


def _headline(part: Result, advice: Advice, money: _Money) -> Iterator[Paragraph]:
    action = action_text(advice.baseline, part.model.classes)
    saving = advice.always[advice.baseline] - advice.cost
    ends = part.evidence.baseline.saving_interval if part.evidence else None
    if advice.fixed_action is not None:
        yield prose(
            "No saving: do not adopt the rule. Always deciding {action} costs no more.",
            action=action,
        )
        return
    if advice.minimum_error_cost < advice.cost - 1e-12:
        yield prose(
            "Test on more items before you adopt the rule: simply deciding the most likely class "
            "cost less, at {plain} per item against {cost}.",
            plain=money.each(advice.minimum_error_cost),
            cost=money.each(advice.cost),
        )
    elif ends and ends[0] <= 0:
        yield prose("No saving is proven: test on more items before you adopt the rule.")
    else:
        yield prose("Adopt the rule.")
    yield prose(
        "Against always deciding {action}, the best that can be done without a rule, it saves "
        "about {each} per item, or {total} per {volume} items.",
        action=action,
        each=money.each(saving),
        total=money.total(saving),
        volume=money.volume,
    )
    if ends:
        low, high = map(money.total, ends)
        yield prose("With 95% confidence, that is between {low} and {high}.", low=low, high=high)


def in_words(part: Result, *, priced: bool = True) -> Iterator[Paragraph]:
    """The rule with no formula; unless `priced`, that of minimum error."""
    rule = part.rule if priced else part.minimum_error
    if priced and not part.problem.has_one_rule(part.problem.loss):
        yield from _item_by_item(part)
    elif rule.threshold is not None and all(priors := part.model.priors):
        costs, odds = ordered_costs(rule.loss), rule.threshold * priors[0] / priors[1]
        k = part.problem.model.classes.index(part.problem.positive)
        yield prose(
            "Decide {action} when the probability of {label} is above {level}, and {other} "
            "otherwise.",
            action=action_text(min(costs, key=lambda a: costs[a][k]), rule.classes),
            other=action_text(min(costs, key=lambda a: costs[a][1 - k]), rule.classes),
            label=class_text(rule.classes[k]),
            level=percent((1 if k else odds) / (1 + odds)),
        )
    elif rule is part.minimum_risk:
        yield prose("For each item, take the action with the least expected cost.")
    else:
        yield prose("For each item, decide the most likely class.")
    if priced and (features := part.model.features):
        yield prose(
            "A model works out each item's probabilities from {features}.",
            features=joined(features, 3)
            if len(features) <= 3
            else tr("{count} columns of its data", count=len(features)),
        )


def _item_by_item(part: Result) -> Iterator[Paragraph]:
    """The rule where costs differ by row, or items compete for places."""
    rule, loss, limits = part.rule, part.problem.loss, part.problem.limits
    if limits:
        for a, share in limits.most.items():
            yield prose(
                "Decide {action} for at most {share} of the items.",
                action=action_text(rule.actions[a], rule.classes),
                share=percent(share),
            )
        yield prose("The places go to the items on which they save the most expected cost.")
    else:
        yield prose("For each item, take the action with the least expected cost.")
    if loss and loss.by_row:
        yield prose(
            "That cost depends on the item's own {columns}, so no one probability is the cut-off: "
            "the dearer an error would be, the less chance of it is accepted.",
            columns=joined(loss.columns),
        )


def _drift(part: Result) -> Iterator[Paragraph]:
    for key, drift in (part.drift or {}).items():
        columns = joined(drift.columns, _MOST_COLUMNS)
        if key == "rows":
            yield prose(
                "Warning: the items to decide differ from the past ones in {columns}, so these "
                "figures may not hold for them. Check their data first; the appendix has details.",
                columns=columns,
            )
        else:
            yield prose(
                "Warning: the test items differ from the past ones in {columns}; the appendix has "
                "details.",
                columns=columns,
            )


def _more_places(part: Result, advice: Advice, money: _Money) -> Iterator[Paragraph]:
    if not (part.capacity and part.allocation) or advice.unlimited_cost is None:
        return
    yield prose("What would change the advice: other costs, or another capacity.")
    for use in part.capacity:
        action = action_text(use.action, part.model.classes)
        if use.next_place > 0:
            yield prose(
                "By the model's probabilities, one more place for {action} would save about "
                "{saving} on {rows} items.",
                rows=len(part.allocation.risks),
                action=action,
                saving=money.each(use.next_place),
            )
        else:
            yield prose("One more place for {action} would save nothing.", action=action)
    yield prose(
        "With no limit, the rule would cost {cost} per {volume} items.",
        cost=money.total(advice.unlimited_cost),
        volume=money.volume,
    )


def _prices(part: Result, money: _Money) -> str:
    """The stated costs that the figures rest on, if they are few."""
    costs = [
        prose(
            "deciding {action} when it is really {label} costs {cost}",
            action=action_text(action, part.model.classes),
            label=class_text(label),
            cost=money.stated(cost),
        ).text
        for action, row in part.rule.loss.decide.items()
        for label, cost in row.items()
        if cost
    ]
    few = part.minimum_risk and len(costs) <= _MOST_PRICES
    return prose("As stated, {costs}.", costs=joined(costs)).text if few else ""


def _cost_table(part: Result, advice: Advice, evidence: Evaluation | None, money: _Money) -> Table:
    fixed = advice.always[advice.baseline]
    action = action_text(advice.baseline, part.model.classes)
    always = prose("Cost of always deciding {action}", action=action).text
    costs = {
        always: fixed,
        tr("Cost with the rule"): advice.cost,
        tr("Saving"): fixed - advice.cost,
    }
    rows = [[name, money.each(cost), money.total(cost)] for name, cost in costs.items()]
    if evidence:
        low, high = evidence.baseline.saving_interval
        spans = (tr("{low} to {high}", low=f(low), high=f(high)) for f in (money.each, money.total))
        rows.append([tr("Saving, with 95% confidence"), *spans])
    header = ["", tr("Per item"), prose("Per {volume} items", volume=money.volume).text]
    return Table(tr("Costs and saving"), header, rows, _prices(part, money))


def _workload(part: Result, advice: Advice, volume: int) -> Iterator[Paragraph]:
    """How many items get each action, and how many of the costly class slip through."""
    policy, positive = part.problem.model.policy(part.problem.loss), part.problem.positive
    taken, k = advice.action_shares, None
    if positive is not None:
        k = part.model.classes.index(label_text(positive))
        passed = part.rule.actions[policy.suited[1 - k]]
        taken = {action: share for action, share in taken.items() if action != passed} or taken
    counts = (
        prose(
            "{count} ({share}) as {action}",
            count=round(share * volume),
            share=percent(share),
            action=action_text(action, part.model.classes),
        ).text
        for action, share in taken.items()
    )
    yield prose(
        "Workload: of every {volume} items, the rule marks about {counts}.",
        volume=volume,
        counts=joined(counts, 6),
    )
    if k is not None and (share := advice.class_shares[k]):
        missed = advice.outcome_shares[k][passed]
        yield prose(
            "Misses that remain: of about {cases} that are really {label}, it still decides "
            "{action} for {missed} ({share}).",
            cases=round(share * volume),
            label=class_text(part.model.classes[k]),
            action=action_text(passed, part.model.classes),
            missed=round(missed * volume),
            share=percent(missed / share),
        )
    elif part.evidence and part.evidence.error:
        wrong = round(part.evidence.error * volume)
        yield prose("Errors that remain: about {wrong} get the wrong class.", wrong=wrong)


def _evidence(part: Result, money: _Money) -> Iterator[Paragraph]:
    if not (evidence := part.evidence):
        yield prose("Evidence: none from real items. The figures hold if the given densities do.")
        return
    rows, held = round(evidence.rows), part.rule.held_out
    if evidence.method == "test":
        yield prose("Evidence: a test on {rows} items that played no part in the rule.", rows=rows)
        if held:
            yield prose(
                "On items held out of the training data, the rule cost {cost} per item against "
                "{fixed} without it.",
                cost=money.each(held.mean_loss),
                fixed=money.each(held.baseline.cost),
            )
    elif evidence.method == "later rows":
        yield prose(
            "Evidence: {rows} later items, each decided by a model that learnt only from earlier "
            "ones.",
            rows=rows,
        )
    else:
        yield prose(
            "Evidence: {rows} past items, each decided by a model that had not seen it. The rule "
            "has not been tested on later items.",
            rows=rows,
        )
    if evidence is held and part.problem.sample and part.problem.sample.groups is not None:
        yield prose("Items of one group were held out together.")
    if evidence.calibration and evidence.calibration.worst_bin is not None:
        yield prose("The model's probabilities were far off, so do not quote them as chances.")
    if not part.minimum_risk:
        yield prose("No costs were given, so every error counts 1.")


def _ranges(part: Result, advice: Advice) -> Iterator[Paragraph]:
    ranges, positive = advice.ranges, part.problem.positive
    if positive is not None:  # The other class's range says the same thing backwards.
        ranges = [each for each in ranges if each.class_ == label_text(positive)]
    if not ranges:
        return
    limits = tr("; or ").join(_limit(each).text for each in ranges[:_MOST_RANGES])
    yield prose("What would change the advice: {limits}.", limits=limits)
    yield prose(
        "Beyond that, another rule may be over {tolerance} cheaper, so make this report again.",
        tolerance=percent(advice.tolerance),
    )


def _limit(found: AdviceRange) -> Paragraph:
    low, high = map(percent, found.prior_range)
    least, most = (float(f"{factor:.2g}") for factor in found.cost_factor_range)
    return prose(
        "a share of {label} (now {share}) outside {low} to {high}, or errors on those items that "
        "cost under {least} or over {most} times what was stated",
        label=class_text(found.class_),
        share=percent(found.prior),
        low=low,
        high=high,
        least=least,
        most=most,
    )
