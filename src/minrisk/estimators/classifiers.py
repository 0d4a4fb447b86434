"""`fit` and `fisher` as estimators, and a scorer of mean loss."""

import inspect
from typing import Any, cast

import numpy as np
from sklearn import base
from sklearn.metrics import make_scorer

from minrisk.decision.loss import Loss, checked_loss
from minrisk.decision.model import BayesModel
from minrisk.estimators.adapter import Adapter
from minrisk.inputs.labels import Priors, encode, find
from minrisk.inputs.matrix import Categorical
from minrisk.messages import Message
from minrisk.methods.base import Learner
from minrisk.methods.fisher import Fisher, FisherMethod
from minrisk.methods.registry import with_options
from minrisk.methods.statistics import ClassStatistics
from minrisk.numerics import Array


class BayesClassifier(Adapter):
    """`minrisk.fit` as a scikit-learn classifier. `model_` is the `BayesModel`.

    Parameters
    ----------
    density, priors, categorical, **options
        As in `minrisk.fit`.
    loss : Loss, optional
        With it, `predict` minimises risk instead of errors, and the density defaults to "auto".

    Examples
    --------
    >>> BayesClassifier().fit([[1], [2], [3], [7], [8], [9]], list("aaabbb")).predict([[6]])
    array(['b'], dtype='<U1')
    """

    @with_options
    def __init__(
        self,
        density: Any = None,
        *,
        priors: Priors = None,
        loss: Loss | None = None,
        categorical: Categorical = None,
        **options: Any,
    ) -> None:
        given = inspect.signature(BayesClassifier.__init__).bind(
            self, density, priors=priors, loss=loss, categorical=categorical, **options
        )
        given.apply_defaults()
        for name, value in list(given.arguments.items())[1:]:
            setattr(self, name, value)

    # scikit-learn takes whatever has this attribute for a transformer, so the option is hidden.
    transform = property(None, lambda self, value: vars(self).update(transform=value))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, and if `deep` those of a classifier that stands for the density.

        Parameters
        ----------
        deep : bool

        Returns
        -------
        dict
        """
        own = {name: vars(self)[name] for name in self._get_param_names()}
        inner: dict[str, Any] = getattr(own["density"], "get_params", dict)() if deep else {}
        return own | {f"density__{name}": value for name, value in inner.items()}


class FisherDiscriminant(base.ClassNamePrefixFeaturesOutMixin, base.TransformerMixin, Adapter):  # type: ignore[misc]
    """`minrisk.fisher` as a classifier and transformer. `model_` is the `Fisher` record.

    Parameters
    ----------
    priors, threshold, pca, ddof
        As in `minrisk.fisher`.
    loss : Loss, optional
        With it, `predict` minimises risk instead of errors.
    """

    def __init__(
        self,
        *,
        priors: Priors = None,
        threshold: str = "bayes",
        pca: int | float | None = None,
        loss: Loss | None = None,
        ddof: int = 1,
    ) -> None:
        self.priors = priors
        self.threshold = threshold
        self.pca = pca
        self.loss = loss
        self.ddof = ddof

    def _of_statistics(self, learner: Learner, statistics: ClassStatistics) -> Fisher:
        learner.policy(statistics.classes)  # A loss that names other classes is refused now.
        return cast(FisherMethod, learner.method).discriminant(statistics, learner.priors)

    @property
    def _model(self) -> BayesModel:
        return self.model_.model

    @property
    def _n_features_out(self) -> int:
        return len(self.model_.criteria)

    def transform(self, X: Any) -> Array:
        """The projection on Fisher's unit directions, as (n, q)."""
        return self.model_.project(self._rows(X))


def loss_scorer(loss: Loss) -> Any:
    """A `scoring=` value: minus the mean loss of any classifier's predictions.

    Parameters
    ----------
    loss : Loss

    Returns
    -------
    callable
    """
    return make_scorer(_mean_loss, greater_is_better=False, loss=checked_loss(loss))


def _mean_loss(y_true: Any, y_pred: Any, *, loss: Loss, sample_weight: Any = None) -> float:
    truth, named = encode(y_true), loss.truths
    classes = (*named, *(label for label in truth.classes if find(label, named) is None))
    chosen = encode(y_pred, len(truth)).codes_in(loss.actions, Message("The prediction"))
    costs = loss.matrix(classes)[chosen, truth.codes_in(classes)]
    return float(np.average(costs, weights=sample_weight))
