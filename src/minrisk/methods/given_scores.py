"""Other models as sources: their columns of scores, or the classifier itself."""

import sys
from copy import deepcopy
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from minrisk.decision.source import Source
from minrisk.inputs.labels import Label, position
from minrisk.inputs.matrix import Encoded, Schema
from minrisk.inputs.sample import Sample
from minrisk.messages import InputError, Message, listed
from minrisk.methods.base import Fit, Learner, Method, option
from minrisk.methods.blending import calibrated
from minrisk.methods.folds import InnerFolds, class_means
from minrisk.methods.logistic import Member, logistic_member
from minrisk.methods.transforms import LogOdds, NormalScores, Transform, Transformed, transformed
from minrisk.numerics import Array

_MOST_ROWS = 200_000


@dataclass(frozen=True, kw_only=True)
class GivenScores(Method):
    """Another model's scores or probabilities: one column for two classes, or one per class.

    Which column speaks for which class, and in which direction, is learnt from the rows.
    """

    name = "scores"
    title = Message("the calibrated scores of another model")

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        K, schema = len(sample.classes), sample.schema
        if schema.categories or schema.size not in (K, 1 if K == 2 else K):
            raise InputError(
                "The density 'scores' takes one column of numbers for two classes, or one per "
                "class, but there are {classes} classes and the columns {names}.",
                "Pick the scores with `features`.",
                classes=K,
                names=listed(schema.features),
            )
        folds = InnerFolds.of(sample, _MOST_ROWS)
        probabilities = not (np.abs(sample.X.array() - 0.5) > 0.5).any()

        def member(transform: Transform | None) -> Member:
            rows = transformed(folds.sample, transform) if transform else folds.sample
            source, logs = logistic_member(replace(folds, sample=rows))[0]
            return Member(
                Transformed(transform, source, schema.size) if transform else source, logs
            )

        # The ranks serve where the scores' own scale is far from that of log odds.
        members = [
            member(LogOdds() if probabilities else None),
            member(NormalScores.of(folds.sample)),
        ]
        return folds.fit(sample, calibrated(members, folds))


@dataclass(frozen=True)
class ClassifierScores(Source, kind="classifier"):
    """A fitted classifier's log probabilities or margins, less its training `log_shares`."""

    classifier: Any
    classes: tuple[Label, ...]
    schema: Schema
    log_shares: Array

    @property
    def size(self) -> int:  # type: ignore[override]
        return self.schema.size

    @property
    def step(self) -> int:
        return sys.maxsize  # A classifier has threads of its own, and may not be safe on ours.

    def state(self) -> dict[str, Any]:
        raise InputError(
            "A model of {classifier!r} cannot be saved, because a model file holds numbers and "
            "never code.",
            "Put the classifier's held-out scores in a column and fit the density 'scores' to "
            "that, or pickle the model.",
            classifier=type(self.classifier).__name__,
        )

    def exact(self, block: Array) -> Array:
        unscorable, classifier = np.isinf(block).any(axis=1), self.classifier
        X = _as_given(Encoded(np.where(np.isinf(block), 0, block), self.schema))
        if hasattr(classifier, "predict_proba"):
            logs = np.log(np.asarray(classifier.predict_proba(X), dtype=np.float64)).T
        else:
            logs = np.asarray(classifier.decision_function(X), dtype=np.float64).T
            logs = np.array([np.zeros(len(block)), logs]) if logs.ndim == 1 else logs
        order = [position(label, list(classifier.classes_), Message("y")) for label in self.classes]
        return np.where(unscorable, -np.inf, logs[order] - self.log_shares[:, None])


def _as_given(X: Encoded) -> Any:
    """Rows in the form that a pipeline expects: a frame if they had names, with their text."""
    if not (X.schema.names and find_spec("pandas")):
        return np.array(X.cells(), dtype=object) if X.schema.categories else X.array()
    import pandas as pd

    frame = pd.DataFrame(X.array(), columns=X.schema.features)
    for j, values in X.schema.categories.items():
        frame.isetitem(
            j, pd.Categorical.from_codes(frame.iloc[:, j].fillna(-1).astype(int), values)
        )
    return frame


@dataclass(frozen=True, kw_only=True)
class Classifier(Method):
    """Any classifier with `fit`, and `predict_proba` or `decision_function`."""

    name = "classifier"
    folds = 5
    title = Message("another classifier")

    classifier: Any = option("OBJECT", Message("A scikit-learn style classifier."))

    def fit(self, sample: Sample, learner: Learner) -> Fit:
        sample.schema.refuse_infinity(sample.X.rows)
        fitted, weights = (
            deepcopy(self.classifier),
            {} if sample.weights is None else {"sample_weight": sample.weights},
        )
        fitted.fit(_as_given(sample.X), np.asarray(sample.y), **weights)
        shares = np.log(sample.counts / sample.counts.sum())
        return Fit(
            ClassifierScores(fitted, sample.classes, sample.schema, shares),
            sample.counts,
            class_means(sample),
        )
