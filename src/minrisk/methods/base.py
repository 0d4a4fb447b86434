"""What every way of fitting offers, and how one becomes a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.decision.policy import Policy
from minrisk.decision.source import ClassDensities, Source
from minrisk.decision.training import Training, Trial
from minrisk.densities.categorical import Categorical
from minrisk.inputs.labels import Label, Priors, prior_array
from minrisk.inputs.matrix import Schema
from minrisk.inputs.sample import Sample
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError, Message, Notice, listed
from minrisk.methods.categories import CategoryCounts, category_counts, category_shares
from minrisk.methods.columns import unmeasured_notices
from minrisk.methods.covariances import CovariancePlan
from minrisk.methods.statistics import ClassStatistics, traces_of
from minrisk.methods.weights import weighed
from minrisk.numerics import Array, frozen
from minrisk.numerics.deciles import ColumnSummary
from minrisk.numerics.moments import MomentKind
from minrisk.numerics.sketch import RowAngles, RowSketch


@dataclass(frozen=True)
class Option:
    """How one field of a method is typed (`form`), described and checked.

    One that is `by_column` also takes a list with a number for each column.
    """

    form: str
    help: Message
    check: Callable[[Any, str], object] | None
    by_column: bool = False


def option(
    form: str,
    help: Message,
    check: Callable[[Any, str], object] | None = None,
    default: Any = None,
    *,
    by_column: bool = False,
) -> Any:
    """A method's field. `fit`, the estimator, study files and the command line all take it."""
    return field(default=default, metadata={"option": Option(form, help, check, by_column)})


@dataclass(frozen=True)
class Fit:
    """A fitted `source`, with each class's weight and mean.

    `chosen` names the method that was fitted, if held-out `trials` picked one.
    """

    source: Source
    counts: Array
    means: Array
    notices: Sequence[Notice] = ()
    chosen: str | None = None
    trials: tuple[Trial, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A way of fitting, whose fields are its options.

    `title` describes it in a report, and `principle` is a sentence with its formula in LaTeX.
    """

    name: ClassVar[str]
    title: ClassVar[Message]
    principle: ClassVar[tuple[Message, str] | None] = None
    keeps_rows: ClassVar[bool] = False
    """Whether its model holds the training rows."""
    folds: ClassVar[int] = 10
    """The k of its k-fold validation; fewer where a fit is slow."""
    default_priors: ClassVar[Priors] = None
    """The priors when none are given; None stands for the class shares."""

    ddof: int = option(
        "0|1", Message("0 divides scatter by n, not n - 1."), partial(whole, high=1), 1
    )

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            if declared.check and (value := getattr(self, name)) is not None:
                declared.check(value, name)

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        """The options that this method takes."""
        return {each.name: each.metadata["option"] for each in fields(cls) if each.metadata}

    def options(self) -> dict[str, Any]:
        """The options that are set, as keywords for `fit`."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def chooses(self) -> bool:
        """Whether held-out rows choose something, so that priors and losses shape the fit."""
        return False

    @property
    def uses_priors(self) -> bool:
        """Whether the priors move its rule."""
        return True

    @abstractmethod
    def fit(self, sample: Sample, learner: "Learner") -> Fit:
        """Fit these rows, for the priors and loss of `learner`."""

    def without_self(self, source: Source, sample: Sample) -> tuple[Array, Array]:
        """If it `keeps_rows`: their (K, n) scores, each without itself, and the sway of each."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class DensityMethod(Method):
    """Fits a density to each class's numeric columns. Categories are counted beside them."""

    smoothing: float | None = option(
        "A", Message("Added to each category's count; 1 by default."), partial(number, low=0)
    )
    prior_smoothing: float | None = option(
        "A",
        Message("Added to each class's count, where the priors are estimated."),
        partial(number, low=0),
    )

    @abstractmethod
    def fit_numeric(self, sample: Sample) -> Fit:
        """Fit `ClassDensities` to rows of numbers, which may have gaps."""

    def fit(self, sample: Sample, learner: "Learner") -> Fit:
        if not (schema := sample.schema).categories:
            return self.fit_numeric(sample)
        rest = self.fit_numeric(sample.numeric()) if schema.numeric else None
        return self._beside(rest, category_counts(sample), sample.classes, schema, sample.counts)

    def _beside(
        self,
        rest: Fit | None,
        categories: CategoryCounts,
        classes: tuple[Label, ...],
        schema: Schema,
        counts: Array,
    ) -> Fit:
        """The fit of the `categories`, together with that of the `rest` of the columns."""
        smoothing = 1.0 if self.smoothing is None else self.smoothing
        tables = {j: category_shares(each, smoothing) for j, each in categories.items()}
        means = np.full((len(classes), schema.size), np.nan)
        unseen = np.zeros(means.shape, dtype=bool)
        unseen[:, list(categories)] = np.transpose([~c.any(axis=1) for c in categories.values()])
        if rest:
            means[:, schema.numeric] = rest.means
        densities = (
            Categorical(
                {j: table[k] for j, table in tables.items()},
                rest.source.densities[k] if rest else None,
            )
            for k in range(len(classes))
        )
        notices = [*(rest.notices if rest else ()), *unmeasured_notices(unseen, classes, schema)]
        return Fit(ClassDensities(densities), counts, means, notices)


@dataclass(frozen=True, kw_only=True)
class MomentMethod(Method):
    """A method that needs only class moments, and so fits batches, files and partitions."""

    @abstractmethod
    def moment_kind(self, classes: int, d: int) -> MomentKind:
        """The moments that it needs, whatever the rows turn out to be."""

    @abstractmethod
    def fit_statistics(self, statistics: ClassStatistics) -> Fit:
        """Fit the rows that gave `statistics`."""

    def plan(self, statistics: ClassStatistics) -> CovariancePlan:
        """If it `has_closed_form`: how the moments of complete rows become covariances."""
        raise NotImplementedError

    @property
    def has_closed_form(self) -> bool:
        """Whether its posteriors are those of `plan`'s Gaussians, from which a row can be taken."""
        return False

    def kind_for(self, sample: Sample) -> MomentKind:
        """The `moment_kind` for rows with these classes and columns."""
        return self.moment_kind(len(sample.classes), len(sample.schema.numeric))

    def statistics(self, sample: Sample) -> ClassStatistics:
        """The cheapest statistics that give this sample's model."""
        return ClassStatistics.of(sample, self.kind_for(sample))


@dataclass(frozen=True, kw_only=True)
class MomentDensity(DensityMethod, MomentMethod):
    """A density that needs only class moments. Its category counts add up as they do."""

    @abstractmethod
    def fit_moments(self, statistics: ClassStatistics) -> Fit:
        """Fit `ClassDensities` to the statistics of numeric columns."""

    def fit_numeric(self, sample: Sample) -> Fit:
        return self.fit_moments(self.statistics(sample))

    def fit_statistics(self, statistics: ClassStatistics) -> Fit:
        if not (schema := statistics.schema).categories:
            return self.fit_moments(statistics)
        rest = self.fit_moments(statistics.numeric()) if schema.numeric else None
        counts = rest.counts if rest else statistics.moments.count
        return self._beside(rest, statistics.categories, statistics.classes, schema, counts)


@dataclass(frozen=True)
class Learner:
    """A method with its priors and loss, held as a value so that validation can repeat it."""

    method: Method
    priors: Priors = None
    loss: Loss | None = None

    @property
    def mergeable(self) -> MomentMethod | None:
        """The method, if class moments are all that it needs."""
        method = self.method
        return method if isinstance(method, MomentMethod) and not method.chooses else None

    def distributable(self) -> MomentMethod:
        """`mergeable`, refusing by name what needs all rows in one place."""
        if self.mergeable is None:
            raise InputError(
                "The density {name!r} with these options cannot be distributed, because it needs "
                "all rows at once.",
                "Use a plain 'qda', 'lda' or 'naive', or fit a sample that is held in memory.",
                name=self.method.name,
            )
        return self.mergeable

    @property
    def estimates_priors(self) -> bool:
        """Whether a fit's priors are its class shares, after any `added_count`."""
        return (self.priors or self.method.default_priors) is None and self.method.uses_priors

    @property
    def added_count(self) -> float:
        """What is added to each class's count, to smooth estimated priors."""
        return float(self.method.options().get("prior_smoothing", 0))

    def fit(self, sample: Sample, *, sketch: bool = True) -> BayesModel:
        """The model of these rows. One that is soon dropped needs no `sketch` of them."""
        need_two_classes(sample.classes)
        if self.priors or self.loss:
            self.policy(sample.classes)  # A typo should not wait for a long fit.
        fit = self.method.fit(weighed(sample), self)
        kept = traces_of(sample) if sketch else ()
        return self.model(fit, sample.classes, sample.schema, *kept)

    def fit_statistics(self, statistics: ClassStatistics) -> BayesModel:
        """The model of rows that were added up in batches."""
        need_two_classes(statistics.classes)
        fit = self.distributable().fit_statistics(statistics)
        return self.model(
            fit, statistics.classes, statistics.schema, statistics.angles, statistics.columns
        )

    def policy(self, classes: tuple[Label, ...], counts: Array | None = None) -> Policy:
        """How its model of these classes decides."""
        priors = prior_array(
            self.method.default_priors if self.priors is None else self.priors,
            classes,
            None if counts is None else counts + self.added_count,
        )
        return Policy(
            classes, priors if self.method.uses_priors else prior_array("equal", classes), self.loss
        )

    def model(
        self,
        fit: Fit,
        classes: tuple[Label, ...],
        schema: Schema,
        angles: RowAngles | None = None,
        columns: ColumnSummary | None = None,
    ) -> BayesModel:
        """The model of a finished fit."""
        name, counts = self.method.name, frozen(fit.counts)
        training = Training(
            fit.chosen or name,
            name,
            counts,
            frozen(fit.means),
            self.method.options(),
            tuple(fit.notices),
            None,
            fit.trials,
            RowSketch.later(angles.sketch) if angles else None,
            columns=columns and ColumnSummary.later(columns.rounded),
        )
        return BayesModel.of(fit.source, schema, self.policy(classes, counts), training)


def need_two_classes(classes: tuple[Label, ...]) -> None:
    """Refuse a sample with nothing to tell apart."""
    if len(classes) < 2:
        raise InputError(
            "The rows have only one class, {classes}.",
            "Give rows of two classes or more.",
            classes=listed(classes),
        )
