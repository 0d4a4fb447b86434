"""Solve the problems of a study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from minrisk.decision.capacity import Allocation
from minrisk.decision.criteria import Minimax, NeymanPearson, minimax, neyman_pearson
from minrisk.decision.loss import REJECT, Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.regions import Region
from minrisk.decision.risk import risk_function
from minrisk.decision.scores import Scores
from minrisk.decision.tally import Tally
from minrisk.evaluation.assumptions import ClassCheck, GaussianCheck, check_gaussian
from minrisk.evaluation.cross_validation import CrossValidation
from minrisk.evaluation.evaluate import Evaluation, TestedRows, overlap_notes
from minrisk.evaluation.file_errors import FileError, file_errors
from minrisk.evaluation.held_out import HeldOut
from minrisk.evaluation.leave_one_out import LeaveOneOut
from minrisk.evaluation.sensitivity import PriorSensitivity, prior_sensitivity
from minrisk.evaluation.validation import Candidate, candidate_names, compare_learners
from minrisk.inputs.labels import Label, Priors, label_text, texts
from minrisk.inputs.sample import Sample
from minrisk.language import tr
from minrisk.messages import InputError, Message
from minrisk.methods.base import Learner
from minrisk.methods.registry import METHODS
from minrisk.monitoring.drift import Drift
from minrisk.numerics import Array
from minrisk.progress import tell, track
from minrisk.results import hidden
from minrisk.study.advice import Advice, Outcomes, advise
from minrisk.study.draws import Draw
from minrisk.study.estimates import DensitySummary
from minrisk.study.limits import row_weights
from minrisk.study.problem import Problem, Study
from minrisk.study.rows import MOST_ROWS, DecidedRow, DecidedRows, counted
from minrisk.study.selection import Selection, held_evaluation
from minrisk.study.summaries import (
    CapacityUse,
    FisherSummary,
    LossTable,
    ModelSummary,
    RocSummary,
    RuleSummary,
    named_regions,
)
from minrisk.study.working import Working

VERSION = 1
# Past this the model's own risk is slow to sample, and held-out rows say more anyway.
_MOST_EXACT_CLASSES = 8
# Past this, whatever takes another fit or decomposition is left out.
MOST_FEATURES = 1_000


@dataclass(frozen=True)
class WrongPrior:
    """The risk at another true `prior`, with the rule `kept` and with it `remade`."""

    prior: float
    kept: float
    remade: float


@dataclass(frozen=True)
class Sensitivity:
    """What it would cost if the `assumed` prior of `positive` were wrong."""

    positive: str
    assumed: float
    points: list[WrongPrior]
    curves: PriorSensitivity = hidden()


@dataclass(frozen=True)
class Criterion:
    """A rule that needs no priors. Minimax has its least favourable `priors`, and its `risk`.

    `class_errors` take the densities as true, and `held_out_errors` do not.
    """

    class_errors: list[float]
    regions: list[Region] | None = None
    priors: list[float] | None = None
    risk: float | None = None
    held_out_errors: list[float] | None = None


@dataclass
class Result:
    """All that is known of one `problem`; what does not apply to it is None.

    `choice` is the held-out record of picking the best of the `comparison`. `advice` rests on
    held-out rows or else on the densities, and `test_advice` on a test. `capacity` describes the
    `allocation` of the rows to decide, or else of the held-out ones. `drift` has the key "rows" or
    "test" if columns have moved there. `splits` has each model's record over repeated splits.
    """

    title: str
    remarks: Sequence[Message]
    model: ModelSummary
    minimum_error: RuleSummary
    minimum_risk: RuleSummary | None = None
    comparison: Sequence[Candidate] | None = None
    choice: Evaluation | None = None
    rows: DecidedRows | None = None
    training_example: DecidedRow | None = None
    variants: list[RuleSummary] | None = None
    roc: RocSummary | None = None
    assumption: Sequence[ClassCheck] | None = None
    fisher: FisherSummary | None = None
    sensitivity: Sensitivity | None = None
    criteria: dict[str, Criterion] | None = None
    advice: Advice | None = None
    test_advice: Advice | None = None
    capacity: list[CapacityUse] | None = None
    drift: dict[str, Drift] | None = None
    tests: list[FileError] | None = None
    splits: dict[str, CrossValidation] | None = None
    allocation: Allocation | None = hidden()
    problem: Problem = hidden()
    held: HeldOut | None = hidden()

    @property
    def rule(self) -> RuleSummary:
        """The minimum-risk rule if there is a loss, and otherwise the minimum-error one."""
        return self.minimum_risk or self.minimum_error

    @property
    def evidence(self) -> Evaluation | None:
        """The rule's record on a true test if there is one, and else on held-out rows."""
        test = self.rule.test
        return test if test and not test.overlap else self.rule.held_out

    @property
    def leading_advice(self) -> Advice | None:
        """The advice that rests on `evidence`."""
        return self.test_advice or self.advice


@dataclass(frozen=True)
class StudyResult:
    """A `study` with every part solved."""

    version: int
    title: str | None
    kind: str
    cover: Mapping[str, str]
    parts: list[Result]
    estimates: Sequence[DensitySummary] = ()
    draws: Sequence[Draw] = ()
    study: Study = hidden()


def run(study: Study) -> StudyResult:
    """Solve each part of `study`."""
    parts = [solve(part, study.kind == "decision") for part in track(study.parts, len(study.parts))]
    about = study.title, study.kind, study.cover
    return StudyResult(VERSION, *about, parts, study.estimates, study.draws, study)


def solve(problem: Problem, advising: bool = False) -> Result:
    """Solve one problem. When `advising`, the best density and features become the main ones."""
    if not advising and (problem.limits or any(loss.by_row for loss in problem.losses)):
        raise InputError(
            "A lab report needs one fixed rule, and a column of costs or a `capacity` gives none.",
            "Ask for a decision report, with `kind=decision`.",
        )
    comparison, held, choice, splits = None, None, None, _splits(problem)
    if problem.sample and (len(problem.learners) > 1 or problem.subsets):
        problem, comparison, choice, held = _compared(problem, problem.sample, advising)
    model, sample, loss, positive = problem.model, problem.sample, problem.loss, problem.positive
    if (problem.minimax or problem.false_alarm_rate is not None) and not model.source.densities:
        raise InputError(
            "The minimax and Neyman-Pearson rules need class densities, and this model has none.",
            "Choose a density such as 'qda' with no stages, or cap a rate with 'minrisk roc'.",
        )
    held, priors = held or held_out_rows(problem), problem.priors[0]
    # Advice is for items in the stated shares, whatever the shares in the test file are.
    test = problem.test
    complete = test and np.count_nonzero(test.y.counts) == len(model.classes)
    test_priors = priors if advising and complete else None
    plain = _rule(problem, model, None, held, priors, test_priors)
    overlap = overlap_notes(plain.test.overlap if plain.test else None)
    drift = _drift(problem)
    moved = list(_drift_notes(drift))
    tell(*overlap, *moved)
    # What was read is in the result itself; what was left out or merged is not.
    remarks = [*(note for note in problem.notes if "files" not in note.values), *overlap, *moved]
    result = Result(
        problem.title,
        remarks,
        ModelSummary.of(model),
        plain,
        comparison=comparison,
        choice=choice,
        drift=drift or None,
        splits=splits,
        problem=problem,
        held=held,
    )
    result.minimum_risk = _rule(problem, model, loss, held, priors, test_priors) if loss else None
    if problem.working:
        shown = sample.X[:1] if sample and problem.rows is None else problem.rows
        result.model = replace(result.model, working=Working.of(model, shown))
    result.tests = _file_errors(result)
    if allocation := _allocation(result):
        result.allocation, result.capacity = allocation, CapacityUse.each(allocation)
    if problem.rows is not None:
        result.rows = DecidedRows.of(model, problem.rows, loss, allocation, problem.explain)
    elif sample:
        result.training_example = DecidedRows.of(model, sample.X[:MOST_ROWS], loss).example
    if len(problem.priors) > 1 or len(problem.losses) > 1:
        result.variants = list(_variants(problem, held))
    if held and positive is not None:
        result.roc = _roc(held, loss, positive, problem.has_one_rule(loss))
    if sample and sample.schema.size <= MOST_FEATURES:
        check = assumption_of(sample, problem.learners[0])
        result.assumption = check.classes if check else None
    result.fisher = _fisher(problem, held)
    exact = _has_exact_risk(problem) and problem.has_one_rule(loss)
    if positive is not None and exact and model.priors.all():
        result.sensitivity = _sensitivity(model, loss, positive)
    result.criteria = dict(_criteria(problem, held)) or None
    if advising or loss:
        result.advice, result.test_advice = _advice(result, held)
    return result


def _compared(
    problem: Problem, sample: Sample, advising: bool
) -> tuple[Problem, Sequence[Candidate], Evaluation, HeldOut | None]:
    """The problem to go on with, the candidates, the record of choosing, and the held-out rows."""
    selection = Selection.of(problem, sample)
    chosen = selection.unflattered(problem.loss)
    choice = held_evaluation(chosen, problem.loss, problem.priors[0], problem.limits)
    if advising:
        problem, held = _with_best(problem, selection.candidates[selection.best]), chosen
    elif problem.subsets:
        return problem, selection.candidates, choice, None
    else:
        held = selection.held[0]
    return problem, selection.candidates, choice, replace(held, model=problem.model)


def _advice(result: Result, held: HeldOut | None) -> tuple[Advice | None, Advice | None]:
    """From held-out rows or else the densities; and from the test, if it is a true one."""
    problem, rule = result.problem, result.rule
    model, policy = problem.model, problem.model.policy(problem.loss)
    advice = tested = None

    def counted_on(scores: Scores, shares: Array) -> Advice:
        found = advise(policy, Outcomes.counted(scores, policy, shares, problem.limits), shares)
        unlimited = Tally.of(scores, policy).cost(shares) if problem.limits else None
        return replace(found, unlimited_cost=unlimited)

    if held and rule.held_out:
        advice = counted_on(held.scores(policy), rule.held_out.priors)
    elif model.source.densities and not policy.by_row:
        advice = advise(policy, Outcomes.exact(model, policy), model.priors)
    if (test := problem.test) and rule.test and not rule.test.overlap:
        tested = counted_on(model.scores(test.X, test.y.codes_in(model.classes)), rule.test.priors)
    return advice, tested


def _splits(problem: Problem) -> dict[str, CrossValidation] | None:
    if not (problem.sample and (how := problem.splitting).is_repeated):
        return None
    ranking = compare_learners(problem.sample, problem.learners, problem.subsets, **vars(how))
    named = zip(candidate_names(ranking.candidates), ranking.candidates, strict=True)
    return {name: candidate.splits for name, candidate in named if candidate.splits}


def _file_errors(result: Result) -> list[FileError] | None:
    """Each model on each test file, where that says more than the rule's own test."""
    problem, found = result.problem, result.comparison or ()
    models = dict(zip(candidate_names(found), (c.model for c in found), strict=True))
    models = models or {result.model.density: problem.model}
    if problem.limits or len(models) * len(problem.test_files) < 2:
        return None
    return file_errors(models, problem.test_files, problem.loss)


def _allocation(result: Result) -> Allocation | None:
    problem, held, record = result.problem, result.held, result.rule.held_out
    if not (problem.limits and held and record):
        return None
    policy = problem.model.policy(problem.loss)
    if problem.rows is not None:
        risks = problem.model.scores(problem.rows).risk(policy)
        return Allocation.of(policy.actions, risks, problem.limits.capacity)
    scores = held.scores(policy)
    return problem.limits.ration(policy, scores.risk(policy), row_weights(scores, record.priors))[1]


def _drift(problem: Problem) -> dict[str, Drift]:
    new = {"rows": problem.rows, "test": problem.test.X if problem.test else None}
    found = {key: problem.model.drift(X) for key, X in new.items() if X and problem.sample}
    return {key: drift for key, drift in found.items() if drift.columns}


def _drift_notes(found: Mapping[str, Drift]) -> Iterator[Message]:
    openings = {
        "rows": Message("The rows to decide were compared with the training rows."),
        "test": Message("The test rows were compared with the training rows."),
    }
    for key, drift in found.items():
        yield from (openings[key], *drift.notices)


def held_out_rows(problem: Problem) -> HeldOut | None:
    """The problem's labelled rows, each scored without itself by the main learner."""
    held = problem.sample and problem.splitting.hold_out(problem.sample, problem.learners[0])
    return replace(held, model=problem.model) if held else None


def assumption_of(sample: Sample, learner: Learner) -> GaussianCheck | None:
    """The check of the Gaussian assumption, if the learner makes it."""
    return (
        check_gaussian(sample.X, sample.y) if learner.mergeable and sample.schema.numeric else None
    )


def _with_best(problem: Problem, best: Candidate) -> Problem:
    learners = sorted(problem.learners, key=lambda learner: learner is not best.learner)
    schema, training = problem.model.schema, problem.model.training
    model = best.model.with_label(training.label if training else None).with_loss(None)
    problem = replace(problem, model=model, learners=learners)
    if best.features == schema.features:
        return problem
    columns = schema.positions(best.features)
    sample, test, rows = (
        None if rows is None else rows.select(columns)
        for rows in (problem.sample, problem.test, problem.rows)
    )
    return replace(problem, sample=sample, test=test, rows=rows, fisher=None, narrowed=True)  # type: ignore[arg-type]


def _has_exact_risk(problem: Problem) -> bool:
    model = problem.model
    keeps_rows = model.training is not None and METHODS[model.training.density].keeps_rows
    return (
        bool(model.source.densities)
        and len(model.classes) <= _MOST_EXACT_CLASSES
        and model.schema.size <= MOST_FEATURES
        and not keeps_rows
    )


def _rule(
    problem: Problem,
    model: BayesModel,
    loss: Loss | None,
    held: HeldOut | None,
    priors: Priors,
    test_priors: Priors = None,
) -> RuleSummary:
    policy, limits = model.policy(loss), problem.limits if loss else None
    if problem.has_one_rule(loss):
        rule = RuleSummary.of(model, loss, exact=_has_exact_risk(problem))
    else:
        names = texts(model.classes), texts(policy.actions)
        words = tr("For each item, take the action with the least expected cost.")
        if limits:
            words = tr("Choose the actions with the least total expected cost within the capacity.")
        rule = RuleSummary(*names, LossTable.of(policy), [words], [], None)
    rates, actions = (rule.exact.confusion if rule.exact else None), policy.actions
    if held:
        found = held_evaluation(held, loss, priors, limits, problem.positive)
        rule, rates, actions = replace(rule, held_out=found), found.rates, found.actions
    if test := problem.test:
        tested = TestedRows.of(model, policy, test.X, test.y)
        found = tested.evaluation(model, test_priors, problem.positive)
        if limits:
            scores = model.scores(test.X, test.y.codes_in(model.classes))
            found = limits.evaluation(found, scores, policy, test_priors)
        rule = replace(rule, test=found)
    if REJECT in policy.actions and REJECT not in policy.classes and rates is not None:
        rule = replace(rule, reject_rate=float(model.priors @ rates[:, actions.index(REJECT)]))
    return rule


def _variants(problem: Problem, held: HeldOut | None) -> Iterator[RuleSummary]:
    """Every pair of priors and loss. Nothing is refitted."""
    scores = None if problem.rows is None else problem.model.scores(problem.rows)
    for i, priors in enumerate(problem.priors):
        model = problem.model.with_priors(priors) if i else problem.model
        moved = held.with_priors(priors) if held and i else held
        for number, loss in enumerate([None, *problem.losses]):
            rule = _rule(problem, model, loss, moved, priors)
            counts = (
                None if scores is None else counted(scores.choose(model.policy(loss)), rule.actions)
            )
            yield replace(rule, priors=model.priors.tolist(), loss_number=number, counts=counts)


def _roc(held: HeldOut, loss: Loss | None, positive: Label, one_rule: bool) -> RocSummary:
    k, curve, point = held.classes.index(positive), held.roc(positive=positive), None
    policy, prior = held.model.policy(loss), float(held.model.priors[k])
    if one_rule and policy.right.any(axis=1).all() and 0 < prior < 1:
        costs = policy.right @ policy.costs
        miss, false_alarm = costs[1 - k, k] - costs[k, k], costs[k, 1 - k] - costs[1 - k, 1 - k]
        if min(miss, false_alarm) > 0:
            point = curve.best(miss=miss, false_alarm=false_alarm, prior=prior)
    summary, narrow = (
        RocSummary.of(curve, point, held.method),
        held.model.schema.size <= MOST_FEATURES,
    )
    return (
        replace(summary, pair_auc=held.auc) if narrow and isinstance(held, LeaveOneOut) else summary
    )


def _fisher(problem: Problem, held: HeldOut | None) -> FisherSummary | None:
    if not (problem.fisher and problem.sample and held and (fisher := problem.discriminant())):
        return None
    if not problem.only_fisher:
        held = problem.splitting.hold_out(
            problem.sample, Learner(problem.fisher, problem.priors[0])
        )
    summary = FisherSummary.of(fisher, None if problem.rows is None else problem.rows[:MOST_ROWS])
    return replace(summary, held_out=held.findings().evaluation())


def _sensitivity(model: BayesModel, loss: Loss | None, positive: Label) -> Sensitivity:
    curves, risk = prior_sensitivity(model, loss, positive=positive), risk_function(model.source)
    kept, points = model.policy(loss).class_risks(risk(model.policy(loss)).confusion), []
    for prior in (curves.assumed / 2, min(2 * curves.assumed, (1 + curves.assumed) / 2)):
        moved = model.with_priors({c: prior if c == positive else 1 - prior for c in model.classes})
        points.append(WrongPrior(prior, float(moved.priors @ kept), risk(moved.policy(loss)).risk))
    return Sensitivity(label_text(positive), curves.assumed, points, curves)


def _criteria(problem: Problem, held: HeldOut | None) -> Iterator[tuple[str, Criterion]]:
    def summary(rule: NeymanPearson | Minimax) -> Criterion:
        policy = rule.model.policy()

        def errors(rates: Array) -> list[float]:
            return cast(list[float], (rates * policy.wrong).sum(axis=1).tolist())

        regions = named_regions(rule.regions()) if model.schema.on_a_line else None
        # These rules set their own threshold, so the priors of each fold play no part.
        tally = Tally.of(replace(held, shift=None).scores(policy), policy) if held else None
        seen = errors(tally.rates) if tally else None
        return Criterion(errors(rule.confusion), regions, held_out_errors=seen)

    model, rate = problem.model, problem.false_alarm_rate
    if rate is not None:
        yield (
            "neyman_pearson",
            summary(neyman_pearson(model, positive=problem.positive, false_alarm_rate=rate)),
        )
    if problem.minimax:
        rule = minimax(model, problem.loss)
        yield "minimax", replace(summary(rule), priors=rule.priors.tolist(), risk=rule.risk)
