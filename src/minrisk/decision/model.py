"""Bayes' rule over any source of scores."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from minrisk.decision.capacity import Allocation, Capacity
from minrisk.decision.docstrings import documented
from minrisk.decision.loss import Loss
from minrisk.decision.policy import Policy, TunedCut, positive_index
from minrisk.decision.regions import Region, regions
from minrisk.decision.risk import BayesRisk, risk_function
from minrisk.decision.rule import Rule, rule_of
from minrisk.decision.scores import Comparison, Scores
from minrisk.decision.source import ClassDensities, Source, map_scores
from minrisk.decision.training import Training
from minrisk.densities.base import Density
from minrisk.densities.foreign import as_density
from minrisk.files import PathLike, write_bytes
from minrisk.inputs.amounts import amounts_of, refuse_arrays, without_columns
from minrisk.inputs.cluster import is_lazy, map_rows, summed
from minrisk.inputs.labels import Label, Priors, label_array, named, plain, position, prior_array
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.inputs.values import number, whole
from minrisk.messages import InputError, Message, listed, warn
from minrisk.numerics import Array
from minrisk.numerics.blocks import each_block
from minrisk.numerics.logs import log_odds, log_softmax, softmax
from minrisk.storage import Storable, cannot_save, dumps

if TYPE_CHECKING:
    from minrisk.monitoring.drift import Drift
    from minrisk.monitoring.reasons import Explanation


class BayesModel(Storable, kind="model"):
    """Class densities and priors. Immutable.

    Parameters
    ----------
    densities : mapping of label to density
        A density is anything with `logpdf`: a `Gaussian`, or a frozen SciPy distribution.
    priors : mapping of label to probability, optional
        Equal if left out.
    features : sequence of str, optional
        Column names. With them, data frames are matched by name.

    Examples
    --------
    >>> from minrisk import Gaussian
    >>> model = BayesModel(
    ...     {"normal": Gaussian(-2, var=0.25), "abnormal": Gaussian(2, var=4)},
    ...     priors={"normal": 0.9, "abnormal": 0.1},
    ... )
    >>> model.decide([-5, -2, 0]).tolist()
    ['abnormal', 'normal', 'abnormal']
    """

    def __init__(
        self,
        densities: Mapping[Label, Any],
        priors: Priors = None,
        *,
        features: Sequence[str] | None = None,
    ) -> None:
        if not isinstance(densities, Mapping) or len(densities) < 2:
            raise InputError(
                "`densities` must name two classes or more.",
                "Give a mapping such as {{'a': Gaussian(0, var=1), 'b': Gaussian(2, var=1)}}.",
            )
        given = {plain(label): density for label, density in densities.items()}
        names = [features] if isinstance(features, str) else features
        schema = None if names is None else Schema(len(set(names)), tuple(map(str, names)))
        known = (density.size for density in given.values() if isinstance(density, Density))
        size = schema.size if schema else next(known, None)
        source = ClassDensities(as_density(d, label, size) for label, d in given.items())
        classes = tuple(given)
        self._hold(
            source, schema or Schema(source.size), Policy(classes, prior_array(priors, classes))
        )
        vars(self)["_given"] = given

    @classmethod
    def of(
        cls, source: Source, schema: Schema, policy: Policy, training: Training | None = None
    ) -> Self:
        """A model of any source. `policy` has its classes and priors, and how it decides.

        Parameters
        ----------
        source : Source
        schema : Schema
        policy : Policy
        training : Training, optional

        Returns
        -------
        BayesModel
        """
        model = cls.__new__(cls)
        model._hold(source, schema, policy, training)
        return model

    def _hold(
        self, source: Source, schema: Schema, policy: Policy, training: Training | None = None
    ) -> None:
        for label, density in zip(policy.classes, source.densities, strict=bool(source.densities)):
            if not density.size == schema.size == len(schema.features):
                raise InputError(
                    "The density of {label!r} has {size} features, but the model has {features}.",
                    "Give every class the same, distinct features.",
                    label=label,
                    size=density.size,
                    features=listed(schema.features),
                )
            if density.discrete != source.discrete:
                raise InputError(
                    "Discrete and continuous densities cannot be compared.", "Use one kind."
                )
        self._source, self._schema, self._policy, self._training = source, schema, policy, training

    def state(self) -> dict[str, Any]:
        for label in self.classes:
            if not isinstance(label, str | int | float):
                raise cannot_save(label)
        policy = {
            "classes": self.classes,
            "priors": self.priors.tolist(),
            "loss": self.loss,
            "cut": self.threshold,
        }
        return policy | {
            "features": self._schema,
            "source": self._source,
            "training": self._training,
        }

    @classmethod
    def restore(
        cls,
        classes: tuple[Label, ...],
        priors: Any,
        features: Schema,
        source: Source,
        loss: Loss | None = None,
        cut: TunedCut | None = None,
        training: Training | None = None,
    ) -> Self:
        shares = prior_array(dict(zip(classes, priors, strict=True)), classes)
        if training and training.means.shape != (*training.counts.shape, features.size):
            raise ValueError("means")
        if cut:
            positive_index(classes, cut.positive)
        return cls.of(source, features, Policy(classes, shares, loss, cut), training)

    @property
    def classes(self) -> tuple[Label, ...]:
        """The class labels, in the order of every per-class result."""
        return self._policy.classes

    @property
    def priors(self) -> Array:
        """The priors, as (K,)."""
        return self._policy.priors

    @cached_property
    def _given(self) -> dict[Label, Any]:
        # A foreign density is shown as the object that it adapts.
        parts = (getattr(part, "distribution", part) for part in self._source.densities)
        return dict(zip(self.classes, parts, strict=False))

    @property
    def densities(self) -> Mapping[Label, Any]:
        """Each class's density."""
        return MappingProxyType(self._given)

    @property
    def source(self) -> Source:
        """What scores rows under each class."""
        return self._source

    @property
    def schema(self) -> Schema:
        """How columns are matched and encoded."""
        return self._schema

    @property
    def features(self) -> tuple[str, ...]:
        """The feature names, or x1, x2, ..."""
        return self._schema.features

    @property
    def training(self) -> Training | None:
        """How the model was fitted; None if its densities were given."""
        return self._training

    @property
    def notices(self) -> tuple[Message, ...]:
        """What fitting left out or repaired, and why."""
        return self._training.notices if self._training else ()

    @property
    def loss(self) -> Loss | None:
        """The loss that the model was fitted or tuned with, which it uses when given none."""
        return self._policy.loss

    @property
    def threshold(self) -> TunedCut | None:
        """The tuned threshold that `decide` uses, unless it is given another loss."""
        return self._policy.cut

    @property
    def stated_priors(self) -> dict[Label, float] | None:
        """The priors by class, or None if they are just the shares of the training rows."""
        counts = self._training.counts if self._training else None
        shares = counts is not None and np.allclose(self.priors, counts / counts.sum(), 1e-12, 0)
        return None if shares else named(self.classes, self.priors)

    def policy(self, loss: Loss | None = None) -> Policy:
        """What turns this model's scores into actions under `loss`."""
        if loss is None:
            return self._policy
        return Policy(
            self.classes, self.priors, loss, self.threshold if loss == self.loss else None
        )

    def _changed(self, **changes: Any) -> Self:
        changed = copy(self)
        held = {"priors": self.priors, "loss": self.loss, "cut": self.threshold}
        changed._policy = Policy(self.classes, **held | changes)  # type: ignore[arg-type]
        return changed

    @documented("BayesModel")
    def with_priors(self, priors: Priors) -> Self:
        """The same densities under other priors; nothing is refitted.

        A tuned threshold is dropped, since it would hide the change.
        """
        counts = self._training.counts if self._training else None
        return self._changed(priors=prior_array(priors, self.classes, counts), cut=None)

    @documented("BayesModel")
    def with_loss(self, loss: Loss | None) -> Self:
        """A model that decides by `loss` when it is given none. A tuned threshold is dropped."""
        return self._changed(loss=loss, cut=None)

    def with_threshold(self, log_odds: float, *, positive: Label) -> Self:
        """A model that decides `positive` where `log_odds(X)` exceeds this value.

        Parameters
        ----------
        log_odds : float
        positive : label

        Returns
        -------
        BayesModel
        """
        k = positive_index(self.classes, positive, "threshold")
        if not self.priors.all():
            raise InputError("A threshold needs both priors above 0.", "Change `priors`.")
        log_ratio = log_odds - math.log(self.priors[k] / self.priors[1 - k])
        return self._changed(cut=TunedCut(self.classes[k], float(log_ratio)))

    def with_cut(self, cut: TunedCut | None) -> Self:
        """The same model under another model's tuned threshold."""
        return self._changed(cut=cut)

    def with_label(self, column: str | None) -> Self:
        """The same model, remembering which column of its training file held the labels."""
        changed = copy(self)
        changed._training = self._training and replace(self._training, label=column)
        return changed

    def _map(
        self,
        X: Any,
        finish: Callable[[Array, Array], object] | None,
        columns: Sequence[Label] | str,
        bias: Array | None = None,
        dtype: Any = np.float64,
    ) -> Array:
        """Score `X` and `finish` each block. `columns` names the result's, or a vector."""
        if is_lazy(X):
            return map_rows(
                lambda part: self._map(part, finish, columns, bias, dtype), X, columns, dtype
            )
        unseen: list[Message] = []
        rows = self._schema.rows(X, unseen)
        if unseen:
            warn(unseen, depth=1)
        n = rows.shape[0]
        out = np.empty(n if isinstance(columns, str) else (len(columns), n), dtype)
        bias = self._policy.log_priors if bias is None else bias
        map_scores(self._source, self._schema, rows, bias, out, finish)
        return out.T

    def scores(self, X: Any, truth: Array | None = None, weights: Array | None = None) -> Scores:
        """Rows in memory, scored once for any priors and loss.

        Parameters
        ----------
        X : (n, d) array or data frame
        truth, weights : (n,) arrays, optional
            Each row's index in `classes`, and how many times it counts.

        Returns
        -------
        Scores
        """
        amounts = X.amounts if isinstance(X, Encoded) else {}
        return Scores(self._map(X, None, self.classes).T, truth, weights, amounts)

    def encoded(self, X: Any, policy: Policy) -> Encoded:
        """Rows in memory in this model's columns, with the costs that `policy` takes from them."""
        unseen: list[Message] = []
        loss = policy.loss
        costs = set(loss.columns) - set(self.features) if loss else ()
        rows = self._schema.rows(without_columns(X, costs), unseen)
        warn(unseen, depth=1)
        return Encoded(
            rows, self._schema, amounts_of(loss.amounts, X, rows.shape[0]) if loss else {}
        )

    def _by_row(
        self,
        X: Any,
        policy: Policy,
        finish: Callable[[Scores], Array],
        columns: Sequence[Label] | str,
        dtype: Any,
    ) -> Array:
        def part(rows: Any) -> Array:
            return finish(self.scores(self.encoded(rows, policy)))

        if not is_lazy(X):
            return part(X)
        refuse_arrays(policy.loss.amounts if policy.loss else ())
        return map_rows(part, X, columns, dtype)

    def each_block(
        self, X: Any, work: Callable[[Array], Any], *shape: int, dtype: type = float
    ) -> Array:
        """`work` on float64 blocks of `X`. It returns (*shape, m), and this (n, *shape)."""
        rows = self._schema.rows(X)
        self._schema.refuse_infinity(rows)
        out: Array = np.empty((*shape, rows.shape[0]), dtype)

        def fill(span: slice) -> None:
            out[..., span] = work(np.asarray(rows[span], dtype=np.float64))

        each_block(fill, rows.shape[0], self._source.step)
        return out.T

    @documented("(n, K) array")
    def log_likelihood(self, X: Any) -> Array:
        """log p(x | class), as (n, K)."""
        return self.each_block(X, self._source.log_densities, len(self.classes))

    @documented("(n, K) array")
    def log_posterior(self, X: Any) -> Array:
        """log P(class | x), as (n, K). It stays finite where the posterior underflows."""
        return self._map(X, log_softmax, self.classes)

    @documented("(n, K) array")
    def posterior(self, X: Any) -> Array:
        """P(class | x), as (n, K), with columns in the order of `classes`."""
        return self._map(X, softmax, self.classes)

    @documented("(n,) array")
    def log_odds(self, X: Any, *, positive: Label) -> Array:
        """log P(positive | x) - log P(any other class | x), as (n,). It never saturates."""
        return self._map(
            X, partial(log_odds, position(positive, self.classes, "positive")), "log_odds"
        )

    @documented("(n, A) array")
    def risk(self, X: Any, loss: Loss | None = None) -> Array:
        """The conditional risk of each action, as (n, A), in the order of `loss.actions`."""
        policy = self.policy(loss)
        if policy.by_row:
            return self._by_row(X, policy, lambda s: s.risk(policy), policy.actions, np.float64)
        return self._map(X, policy.risks, policy.actions)

    @documented("(n,) array of actions")
    def decide(
        self, X: Any, loss: Loss | None = None, *, capacity: Capacity | None = None
    ) -> Array:
        """The action of least risk for each row, or with no loss the most probable class."""
        if capacity is not None:
            return self.allocate(X, loss, capacity=capacity).decisions
        policy = self.policy(loss)
        if policy.by_row:
            return self._by_row(
                X, policy, lambda s: policy.names[s.choose(policy)], "decision", policy.names.dtype
            )

        def finish(scores: Array, out: Array) -> None:
            policy.names.take(policy.choose_joint(scores), out=out, mode="clip")

        return self._map(X, finish, "decision", policy.bias, policy.names.dtype)

    @documented("Allocation")
    def allocate(self, X: Any, loss: Loss | None = None, *, capacity: Capacity) -> Allocation:
        """The decisions of least total risk within `capacity`, and what one more place saves."""
        policy = self.policy(loss).untuned()
        return Allocation.of(policy.actions, np.asarray(self.risk(X, loss)), capacity)

    @documented("Explanation")
    def explain(self, X: Any, *, positive: Label) -> "Explanation":
        """Split each row's log odds of `positive` into a base and what each column adds to it."""
        from minrisk.monitoring.reasons import explain

        return explain(self, X, positive)

    @documented("Drift")
    def drift(self, X: Any) -> "Drift":
        """How new rows differ from the training rows; `columns` names those that moved."""

        from minrisk.monitoring.drift import drift

        return drift(self, X)

    def export(self, path: PathLike) -> None:
        """Write the rule as a program that needs no minrisk.

        Parameters
        ----------
        path : str or Path
            Its suffix chooses the language: .py, .m, .c, .sql or .xlsx.
        """

        from minrisk import export

        export.write_rule(self, path)

    def unusual(self, X: Any, *, level: float = 1e-4) -> Array:
        """Mark the rows that are unlike every class, where a posterior near 1 means little.

        A row that does come from one of the classes is marked with a probability of about `level`
        or less.

        Parameters
        ----------
        X : (n, d) array or data frame
        level : float

        Returns
        -------
        (n,) array of bool
        """
        level = number(level, "level", 0, 1, ends=False)
        counts = self._training.counts if self._training else np.full(len(self.classes), np.inf)
        return self.each_block(
            X, lambda block: self._source.unusual(block, level, counts), dtype=bool
        )

    def compare(self, X: Any, loss: Loss | None, baseline: Loss | None = None) -> Comparison:
        """The rows whose decision under `loss` differs from that under `baseline`.

        Without a `baseline`, the rule to compare with is the model's tuned threshold if it has one,
        and otherwise minimum error.

        Parameters
        ----------
        X : (n, d) array or data frame
        loss, baseline : Loss or None

        Returns
        -------
        Comparison
        """
        after = self.policy(loss)
        before = (
            self.policy(baseline)
            if baseline
            else Policy(self.classes, self.priors, None, self.threshold)
        )
        return summed(
            lambda rows, *_: self.scores(self.encoded(rows, after)).flips(after, before), X
        )

    @documented("Rule")
    def rule(self, loss: Loss | None = None) -> Rule:
        """The decision rule written out, with its threshold and coefficients."""
        return rule_of(self._source, self._schema, self.policy(loss))

    @documented("list of Region")
    def regions(self, loss: Loss | None = None) -> list[Region]:
        """One feature: the intervals `(low, high, action)` that cover the line."""
        return regions(self._source, self.policy(loss))

    @documented("BayesRisk")
    def bayes_risk(self, loss: Loss | None = None) -> BayesRisk:
        """The expected loss of the rule, and P(action | class), if the model is true."""
        return risk_function(self._source)(self.policy(loss))

    def sample(self, n: int, *, seed: int = 0) -> tuple[Array, Array]:
        """Draw `n` labelled rows from the model, as X (n, d) and y (n,).

        Parameters
        ----------
        n, seed : int

        Returns
        -------
        X : (n, d) array
        y : (n,) array
        """
        random = np.random.default_rng(seed)
        codes = random.choice(len(self.classes), size=whole(n, Message("n")), p=self.priors)
        X = np.empty((n, self._schema.size))
        for k, density in enumerate(self._source.densities_for(Message("sampling"))):
            X[codes == k] = density.sample(int((codes == k).sum()), seed=random)
        if self._schema.categories:
            X = X.astype(object)
            for j, values in self._schema.categories.items():
                X[:, j] = np.array(values, dtype=object)[X[:, j].astype(int)]
        return X, label_array(self.classes)[codes]

    def save(self, path: PathLike) -> None:
        """Write the model as JSON, whole or not at all. `minrisk.load` reads it back.

        Parameters
        ----------
        path : str or Path
        """
        write_bytes(path, dumps(self))

    def __repr__(self) -> str:
        kind = f"{self._training.density}, " if self._training else ""
        priors = ", ".join(f"{p:.4g}" for p in self.priors[:8])
        return (
            f"<BayesModel: {kind}classes {listed(self.classes)}; priors {priors}; "
            f"features {listed(self.features)}>"
        )


def bayes_model(rule: Any) -> BayesModel:
    """The model of a rule or a fitted estimator."""
    model = getattr(rule, "model_", rule)
    model = getattr(model, "model", model)
    if not isinstance(model, BayesModel):
        raise InputError(
            "model must be a BayesModel, not a {kind}.", "Use fit().", kind=type(rule).__name__
        )
    return model
