"""What both estimators share. Rows pass untouched: the library checks them as it works."""

from typing import Any, Self

import numpy as np
from sklearn import base
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.metaestimators import available_if

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.estimators.recoding import codes_of_names, recoded, recoded_loss
from minrisk.inputs.amounts import refuse_arrays
from minrisk.inputs.labels import encode, find, label_array, sorted_labels
from minrisk.inputs.matrix import Encoded, Schema, batch_rows
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, listed, warn
from minrisk.methods.base import Learner
from minrisk.methods.batches import batch_statistics
from minrisk.methods.registry import learner_named
from minrisk.methods.statistics import ClassStatistics
from minrisk.methods.weights import are_counts, refuse_importance, weighed
from minrisk.numerics import Array
from minrisk.numerics.logs import first_best


class Adapter(base.ClassifierMixin, base.BaseEstimator):  # type: ignore[misc]
    """Every constructor parameter goes to the method under its own name."""

    loss: Loss | None
    _fitted: Any = None
    _statistics: ClassStatistics | None = None
    _schema: Schema | None = None
    _declared: tuple[Any, ...] = ()
    _counted = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._schema is not None

    def _new_learner(self) -> Learner:
        options = self.get_params(deep=False)
        options.pop("categorical", None)
        priors, loss, name = (
            options.pop("priors"),
            options.pop("loss"),
            options.pop("density", "fisher"),
        )
        return learner_named(name, priors, loss, **options)

    def _sample(self, X: Any, y: Any, weights: Any, **splitting: Any) -> Sample:
        refuse_arrays(amounts := amounts_in(self.loss))
        categorical = None if isinstance(X, Encoded) else getattr(self, "categorical", None)
        return Sample.of(X, _labels(y), weights, categorical, amounts=amounts, **splitting)

    def _of_statistics(self, learner: Learner, statistics: ClassStatistics) -> Any:
        return learner.fit_statistics(statistics)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, order: Any = None
    ) -> Self:
        """Learn from these rows alone. Whole weights are repeated rows; others are importance.

        Parameters
        ----------
        X : (n, d) array or data frame
        y, sample_weight, groups, order : (n,) arrays

        Returns
        -------
        self
        """
        learner, X = self._new_learner(), _table(X)
        given, statistics = self._sample(X, y, sample_weight, groups=groups, order=order), None
        sample, codes = weighed(given), codes_of_names(learner, given.classes)
        learner = recoded(learner, codes)
        if learner.mergeable:
            statistics = learner.mergeable.statistics(sample).sketched(sample)
        self._fitted = (
            self._of_statistics(learner, statistics) if statistics else learner.fit(sample)
        )
        warn(self._fitted.notices)
        self._learner, self._statistics, self._declared = learner, statistics, ()
        self._codes, self._counted = codes, are_counts(given.weights)
        self.classes_ = label_array(sample.classes)
        self._remember_columns(X, sample.schema)
        return self

    def _mergeable(self) -> bool:
        if not (learner := self._new_learner()).mergeable:
            error = InputError(
                "partial_fit does not work with the density {name!r} and these options, which "
                "need all rows at once.",
                "Use fit, or a plain 'qda', 'lda' or 'naive'.",
                name=learner.method.name,
            )
            raise AttributeError(str(error))
        return True

    @available_if(_mergeable)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch to the rows seen so far. Any batching gives the result of `fit`.

        `classes` is optional. Once given, other labels are refused, and predicting waits
        for rows of each.
        """
        learner, known, X = self._new_learner(), self._statistics, _table(X)
        self._check_can_continue(learner)
        rows = X if known is None else batch_rows(self._rows(X), None, known.schema)
        declared = self._declared if classes is None else encode(classes).classes
        if np.shape(sample_weight) == np.shape(y)[:1] and not np.any(sample_weight):
            self._declared = declared
            return self
        sample = self._sample(rows, y, sample_weight)
        refuse_importance(sample.weights)
        added = batch_statistics(learner.distributable(), sample, known)
        if added.gaps:
            raise InputError(
                "partial_fit cannot take missing numbers, since EM reads such rows many times.",
                "Use fit on the whole table, or drop the incomplete rows.",
            )
        statistics = known + added if known else added
        if declared and (strays := sorted_labels({*statistics.classes} - {*declared})):
            raise InputError(
                "y holds {strays}, which classes leaves out.",
                "Name them all.",
                strays=listed(strays),
            )
        self._learner, self._statistics, self._declared = learner, statistics, declared
        self._codes = {}
        self._fitted, self.classes_ = None, label_array(declared or statistics.classes)
        if known is None:
            self._remember_columns(X, sample.schema)
        return self

    def _check_can_continue(self, learner: Learner) -> None:
        if self._schema is None:
            return
        if any(
            getattr(learner.method, key, None) != getattr(self._learner.method, key, None)
            for key in ("name", "threshold")
        ):
            raise InputError("The density or threshold changed between batches.", "Start a clone.")
        if self._statistics is None or self._statistics.gaps:
            raise InputError(
                "partial_fit cannot add to a fit with missing numbers.", "Use fit again."
            )
        if not self._counted:
            raise InputError(
                "partial_fit cannot add to a fit whose weights were not whole numbers.",
                "Use fit again.",
            )

    def _remember_columns(self, X: Any, schema: Schema) -> None:
        self._schema, self.n_features_in_ = schema, schema.size
        self.__dict__.pop("feature_names_in_", None)
        if schema.names and all(isinstance(name, str) for name in getattr(X, "columns", ())):
            self.feature_names_in_ = np.array(schema.names, dtype=object)

    @property
    def model_(self) -> Any:
        """What was fitted. After `partial_fit` it is built on first use."""
        if self._fitted is None:
            if self._statistics is None:
                raise NotFittedError(f"This {type(self).__name__} is not fitted. Call fit first.")
            seen = self._statistics.classes
            if len(seen) < max(2, len(self._declared)):
                absent = listed(c for c in self._declared if c not in seen) or "a second class"
                raise NotFittedError(f"There are no rows of {absent} yet. Call partial_fit again.")
            self._fitted = self._of_statistics(self._learner, self._statistics)
            warn(self._fitted.notices)
        return self._fitted

    @property
    def _model(self) -> BayesModel:
        return self.model_

    def _rows(self, X: Any) -> Any:
        X = _table(X)
        if isinstance(X, np.ndarray) and X.shape[1] != self.n_features_in_:
            raise InputError(
                "X has {given} features, but {kind} is expecting {expected} features as input.",
                "Give the columns that it was fitted on.",
                given=X.shape[1],
                kind=type(self).__name__,
                expected=self.n_features_in_,
            )
        return X

    def predict(self, X: Any) -> Array:
        """The action of least risk under `loss`, or without one the most probable class."""
        return self._model.decide(self._rows(X), recoded_loss(self.loss, self._codes))

    def predict_proba(self, X: Any) -> Array:
        """The posterior as (n, K), in the order of `classes_`, whatever the loss."""
        return self._model.posterior(self._rows(X))

    def predict_log_proba(self, X: Any) -> Array:
        """The log posterior, which stays finite where the posterior underflows."""
        return self._model.log_posterior(self._rows(X))

    def decision_function(self, X: Any) -> Array:
        """Scores that are highest for what `predict` returns.

        They are log posteriors, or under a loss negated risks give or take a constant for each
        row. Two classes give one score, above 0 for `classes_[1]`. If the loss has other
        actions than the classes, there is a column for each of `loss.actions`.
        """
        policy = self._model.policy(recoded_loss(self.loss, self._codes))
        if self.loss is None:
            scores = self.predict_log_proba(X).T
        else:
            scores = policy.gains @ self.predict_proba(X).T
        best = first_best(scores, relative=self.loss is not None)
        # A tie goes to the first action, so that action must come out ahead here too.
        rivals = scores.copy()
        rivals[best, np.arange(len(best))] = -np.inf
        top = rivals.max(axis=0)
        tied = np.flatnonzero(top >= scores[best, np.arange(len(best))])
        scores[best[tied], tied] = np.nextafter(top[tied], np.inf)
        order: list[Any] = [find(label, policy.actions) for label in policy.classes]
        if None in order or len(order) < len(scores):
            return scores.T
        return scores[order[1]] - scores[order[0]] if len(order) == 2 else scores[order].T


def _table(X: Any) -> Any:
    """Frames and numeric tables as they are; anything else under scikit-learn's rules."""
    plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiub"
    if plain or hasattr(type(X), "columns"):
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    X = check_array(X, dtype=None, ensure_all_finite=False)
    try:
        return X.astype(np.float64) if X.dtype == object else X
    except ValueError:  # Text is for the library to judge.
        return X


def _labels(y: Any) -> Any:
    if y is None:
        raise InputError(
            "A classifier requires y to be passed, but the target y is None.",
            "Give a label for each row.",
        )
    if isinstance(y, list | tuple) and not (y and isinstance(y[0], list)):
        return y
    y = np.asarray(y)
    return y if y.ndim == 1 else column_or_1d(y, warn=True)
