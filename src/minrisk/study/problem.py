"""What a study asks for, with its data loaded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.evaluation.validation import Splitting
from minrisk.inputs.labels import Label, Priors
from minrisk.inputs.matrix import Encoded
from minrisk.inputs.sample import Sample
from minrisk.io.study_file import CodeLanguage, QuestionName, ReportKind
from minrisk.language import Language
from minrisk.messages import Message
from minrisk.methods.base import Learner
from minrisk.methods.fisher import Fisher, FisherMethod
from minrisk.study.draws import Draw
from minrisk.study.estimates import DensitySummary
from minrisk.study.limits import Limits


@dataclass(frozen=True)
class Origin:
    """The files that rows came from and the reader's keywords; no files if they were typed."""

    files: tuple[str, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainedLearner(Learner):
    """A learner that has the `fitted` model of one `sample`, so validation need not repeat it."""

    sample: Sample | None = None
    fitted: BayesModel | None = None

    def fit(self, sample: Sample, *, sketch: bool = True) -> BayesModel:
        if self.fitted is not None and sample is self.sample:
            return self.fitted
        return super().fit(sample, sketch=sketch)


@dataclass(frozen=True)
class Problem:
    """One problem. The first of its `learners`, `priors` and `losses` is the main one.

    `model` was fitted by the first learner if there is a `sample`, and carries no loss. Given
    likelihoods are its `rows`. `fisher` is there if Fisher's discriminant is wanted. Savings are
    stated for a `volume` of items, in a `currency`. A `narrowed` one keeps only its best subset.
    The main loss's rule keeps within the `limits`. To `explain` is to give each row its reasons.
    Students are marked on the `questions`; None leaves the choice to the checker.
    With `working`, the intermediate values are shown. `test_files` are the parts of the `test`.
    """

    title: str
    model: BayesModel
    sample: Sample | None = None
    learners: Sequence[Learner] = ()
    subsets: Sequence[Sequence[int]] = ()
    priors: Sequence[Priors] = (None,)
    losses: Sequence[Loss] = ()
    named_positive: Label = None
    rows: Encoded | None = None
    test: Sample | None = None
    test_files: Mapping[str, Sample] = field(default_factory=dict)
    fisher: FisherMethod | None = None
    false_alarm_rate: float | None = None
    minimax: bool = False
    volume: int | None = None
    currency: str | None = None
    limits: Limits | None = None
    explain: bool = False
    working: bool = False
    questions: Sequence[QuestionName] | None = None
    splitting: Splitting = field(default_factory=Splitting)
    narrowed: bool = False
    notes: Sequence[Message] = ()
    origins: Mapping[str, Origin] = field(default_factory=dict)

    @property
    def loss(self) -> Loss | None:
        """The main loss; None for minimum error."""
        return self.losses[0] if self.losses else None

    @property
    def only_fisher(self) -> bool:
        """Whether Fisher's rule is the model, and no class densities are asked for."""
        return bool(self.learners) and self.learners[0].method == self.fisher

    @property
    def model_names(self) -> list[str]:
        """The methods that are fitted, with the main one first."""
        return [each.method.name for each in self.learners] + ["fisher"] * bool(self.fisher)

    @property
    def has_likelihoods(self) -> bool:
        """Whether the model's scores are p(x | class) itself, and not just posteriors."""
        source = self.model.source
        return bool(source.densities) or not source.measured or self.only_fisher

    @property
    def positive(self) -> Label:
        """Of two classes, the one that can be missed."""
        k = self.model.policy(self.loss).positive(self.named_positive)
        return None if k is None else self.model.classes[k]

    def has_one_rule(self, loss: Loss | None) -> bool:
        """Whether an item's features alone settle its action under `loss`."""
        return not (loss and (loss.by_row or self.limits))

    def discriminant(self) -> Fisher | None:
        """Fisher's discriminant of the sample, if it is wanted."""
        if self.fisher is None or self.sample is None:
            return None
        return self.fisher.discriminant(self.fisher.statistics(self.sample), self.priors[0])


@dataclass(frozen=True)
class Study:
    """The problems of one report, which lists their program in the language `code`.

    Beside them stand `estimates` of single densities, and the `draws` that either may read.
    """

    parts: Sequence[Problem]
    title: str | None = None
    kind: ReportKind = "lab"
    language: Language | None = None
    cover: Mapping[str, str] = field(default_factory=dict)
    code: CodeLanguage = "python"
    diagnostics: bool = False
    estimates: Sequence[DensitySummary] = ()
    draws: Sequence[Draw] = ()
