"""Models, rules and curves as typed results. Their fields are the keys of `--json`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from minrisk.decision.capacity import Allocation
from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.regions import Region
from minrisk.decision.risk import BayesRisk
from minrisk.decision.training import Record, Trial
from minrisk.evaluation.assumptions import ClassCheck
from minrisk.evaluation.cross_validation import CrossValidation
from minrisk.evaluation.evaluate import Evaluation
from minrisk.evaluation.file_errors import FileError
from minrisk.evaluation.intervals import Interval
from minrisk.evaluation.roc import OperatingPoint, Roc
from minrisk.evaluation.validation import Candidate
from minrisk.inputs.amounts import Amount
from minrisk.inputs.labels import label_text, texts
from minrisk.inputs.matrix import Encoded
from minrisk.messages import Message
from minrisk.methods.fisher import OFFSET_RULES, Fisher, FisherMethod
from minrisk.numerics import Array
from minrisk.results import INLINE, hidden
from minrisk.study.working import Working

_MOST_COVARIANCE_FEATURES = 16
_MOST_SCATTER_FEATURES = 256
_MOST_ROC_POINTS = 10_000


@dataclass(frozen=True)
class LossTable:
    """The cost of each action under each true class; text names a column of costs."""

    decide: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, policy: Policy) -> Self:
        if policy.loss and policy.by_row:
            cells = policy.loss.cells(policy.classes)
            shown = [[str(c) if isinstance(c, Amount) else float(c) for c in row] for row in cells]
        else:  # Many classes have few distinct costs, so equal ones share an object.
            prices, places = np.unique(policy.costs, return_inverse=True)
            shown = prices.astype(object)[places].tolist()
        truths = texts(policy.classes)
        rows = (dict(zip(truths, row, strict=True)) for row in shown)
        return cls(dict(zip(texts(policy.actions), rows, strict=True)))


@dataclass(frozen=True)
class CutSummary:
    """A tuned threshold."""

    positive: str
    log_likelihood_ratio: float


@dataclass(frozen=True)
class ModelSummary:
    """Classes, priors and parameters. Unfitted, `density` is "given" or "likelihoods".

    `record` is the held-out cost of the model's own rule, if that was measured.
    """

    density: str
    classes: list[str]
    features: list[str]
    priors: list[float]
    notices: Sequence[Message]
    means: list[list[float]] | None = None
    covariances: list[list[list[float]]] | None = None
    counts: list[float] | None = None
    trials: Sequence[Trial] | None = None
    options: Mapping[str, Any] | None = None
    threshold: CutSummary | None = None
    loss: LossTable | None = None
    record: Record | None = None
    model: BayesModel = hidden()
    working: Working | None = None

    @classmethod
    def of(cls, model: BayesModel, loss: Loss | None = None) -> Self:
        record = model.training.record if model.training else None
        training, gaussians, cut = model.training, model.source.gaussians, model.threshold
        density = (
            training.density if training else "given" if model.source.measured else "likelihoods"
        )
        small = len(model.features) <= _MOST_COVARIANCE_FEATURES and density != FisherMethod.name
        return cls(
            density,
            texts(model.classes),
            list(model.features) if model.source.measured else [],
            model.priors.tolist(),
            model.notices,
            training.means.tolist() if training else [g.mean.tolist() for g in gaussians] or None,
            [g.cov.tolist() for g in gaussians] if gaussians and small else None,
            [int(n) if n.is_integer() else n for n in training.counts.tolist()]
            if training
            else None,
            training.trials or None if training else None,
            training.options if training else None,
            CutSummary(label_text(cut.positive), cut.log_ratio) if cut else None,
            LossTable.of(model.policy()) if model.loss else None,
            record
            if record
            and record.describes(model.policy(loss))
            and amounts_in(loss) in ((), amounts_in(model.loss))
            else None,
            model,
        )


@dataclass(frozen=True)
class RuleSummary:
    """A rule written out, and how it does: `exact` if the model is true, `held_out`, on a `test`.

    `threshold` is on the likelihood ratio. A variant of a study also has its `priors`, its
    `loss_number` (0 is minimum error) and the `counts` of its decisions.
    """

    classes: list[str]
    actions: list[str]
    loss: LossTable
    text: list[str]
    latex: list[str]
    threshold: float | None
    regions: list[Region] | None = None
    exact: BayesRisk | None = None
    held_out: Evaluation | None = None
    test: Evaluation | None = None
    reject_rate: float | None = None
    priors: list[float] | None = None
    loss_number: int | None = None
    counts: dict[str, int] | None = None

    @classmethod
    def of(cls, model: BayesModel, loss: Loss | None, *, exact: bool = True) -> Self:
        rule = model.rule(loss)
        return cls(
            texts(model.classes),
            texts(rule.policy.actions),
            LossTable.of(rule.policy),
            rule.lines(),
            rule.lines(latex=True),
            rule.threshold,
            named_regions(model.regions(loss)) if model.schema.on_a_line else None,
            model.bayes_risk(loss) if exact and model.source.densities else None,
        )


def named_regions(regions: Iterable[Region]) -> list[Region]:
    """Intervals with their actions as they are shown."""
    return [region._replace(action=label_text(region.action)) for region in regions]


@dataclass(frozen=True)
class FisherSummary:
    """Fisher's matrices and directions; for two classes, `w` and every rule's offset too."""

    classes: list[str]
    features: list[str]
    counts: list[int]
    priors: list[float]
    threshold: str
    pca: int | None
    means: list[list[float]]
    directions: list[list[float]]
    criteria: list[float]
    explained: list[float]
    projected_means: list[list[float]]
    projected_variances: list[float]
    notices: Sequence[Message]
    within: list[list[float]] | None = None
    between: list[list[float]] | None = None
    w: list[float] | None = None
    direction: list[float] | None = None
    criterion: float | None = None
    offset: float | None = None
    offsets: dict[str, float] | None = None
    projections: list[list[float]] | None = None
    decisions: list[str] | None = None
    scores: list[float] | None = None
    decisions_by_threshold: dict[str, list[str]] | None = None
    held_out: Evaluation | None = None
    fisher: Fisher = hidden()

    @classmethod
    def of(cls, fisher: Fisher, queries: Encoded | None = None) -> Self:
        arrays = (
            fisher.means,
            fisher.directions.T,
            fisher.criteria,
            fisher.explained,
            fisher.projected_means,
            fisher.spread**2,
        )
        about = (
            texts(fisher.classes),
            list(fisher.features),
            fisher.counts.round().astype(int).tolist(),
            fisher.priors.tolist(),
            fisher.threshold,
            fisher.pca,
        )
        found = cls(*about, *(a.tolist() for a in arrays), fisher.notices, fisher=fisher)  # type: ignore[call-arg, misc]
        if len(fisher.features) <= _MOST_SCATTER_FEATURES:
            found = replace(found, within=fisher.within.tolist(), between=fisher.between.tolist())
        if queries is not None:
            found = replace(
                found,
                projections=fisher.project(queries).tolist(),
                decisions=texts(fisher.decide(queries).tolist()),
            )
        if len(fisher.classes) > 2:
            return found
        names = OFFSET_RULES if fisher.statistics.moments.kind == "full" else OFFSET_RULES[:-1]
        rules = {name: fisher.with_threshold(name) for name in names}
        found = replace(
            found,
            w=fisher.w.tolist(),
            direction=fisher.direction.tolist(),
            criterion=fisher.criterion,
            offset=fisher.offset,
            offsets={name: rule.offset for name, rule in rules.items()},
        )
        if queries is None:
            return found
        decisions = {name: texts(rule.decide(queries).tolist()) for name, rule in rules.items()}
        return replace(
            found, scores=fisher.scores(queries).tolist(), decisions_by_threshold=decisions
        )


@dataclass(frozen=True)
class RocSummary:
    """The AUC, the chosen `point`, and the curve: whole if it is short, and else its hull.

    `probabilities` says that the scores are those, and not log odds.
    """

    method: str
    probabilities: bool
    positive: str
    negative: str
    auc: float
    auc_interval: Interval
    thresholds: Array
    fpr: Array
    tpr: Array
    point: OperatingPoint | None = None
    pair_auc: float | None = None
    curve: Roc = hidden()

    @classmethod
    def of(cls, curve: Roc, point: OperatingPoint | None, method: str) -> Self:
        shown = slice(None) if len(curve.fpr) <= _MOST_ROC_POINTS else curve.hull
        probabilities = bool(
            method == "scores" and 0 <= curve.thresholds[-1] <= curve.thresholds[1] <= 1
        )
        return cls(
            method,
            probabilities,
            label_text(curve.positive),
            label_text(curve.negative),
            curve.auc,
            curve.auc_interval(),
            curve.thresholds[shown],
            curve.fpr[shown],
            curve.tpr[shown],
            point,
            curve=curve,
        )


@dataclass(frozen=True)
class Decisions:
    """The input's `rows` with their decisions; None if they only went to the output.

    `drift` names the columns that have moved since training.
    """

    classes: list[str]
    actions: list[str]
    loss: LossTable
    rows: list[dict[str, Any]] | None = None
    capacity: "list[CapacityUse] | None" = None
    drift: list[str] | None = None
    working: Working | None = None


@dataclass(frozen=True)
class CapacityUse:
    """An `action`'s `places`, how many are `used`, and what the `next_place` would save."""

    action: str
    places: int
    used: int
    next_place: float

    @property
    def note(self) -> Message:
        return Message(
            "{action!r} takes {used:,} of its {places:,} places. One more would save an expected "
            "{saving:.4g}.",
            action=self.action,
            used=self.used,
            places=self.places,
            saving=self.next_place,
        )

    @classmethod
    def each(cls, found: Allocation) -> list[Self]:
        limits = zip(found.limits.items(), found.next_place.values(), strict=True)
        return [
            cls(label_text(found.actions[a]), places, int((found.chosen == a).sum()), saving)
            for (a, places), saving in limits
        ]


@dataclass(frozen=True)
class ModelAndRule:
    """What `decide` gives when there are no rows."""

    model: ModelSummary
    rule: RuleSummary


@dataclass(frozen=True)
class FixedAction:
    """The cheapest action to take on every row, and its cost per row."""

    action: str
    cost: float
    classes: list[str] = hidden()

    @classmethod
    def of(cls, policy: Policy) -> Self:
        costs = policy.costs @ policy.priors
        return cls(
            label_text(policy.actions[costs.argmin()]), float(costs.min()), texts(policy.classes)
        )


@dataclass(frozen=True)
class Assessment:
    """What `evaluate` found. The attributes of its `evaluation` are its own too.

    Random splits have no `evaluation`, and so stand beside the `fixed_action`.
    """

    evaluation: Evaluation | None = field(default=None, metadata=INLINE)
    splits: CrossValidation | None = None
    assumption: Sequence[ClassCheck] | None = None
    comparison: Sequence[Candidate] | None = None
    fixed_action: FixedAction | None = None
    tests: Sequence[FileError] | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "evaluation"), name)
