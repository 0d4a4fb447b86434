"""`fit` and `fisher`: labelled rows to a model."""

from dataclasses import replace
from typing import Any

from minrisk.decision.loss import Loss, amounts_in
from minrisk.decision.model import BayesModel
from minrisk.inputs.amounts import without_columns
from minrisk.inputs.cluster import is_lazy, partitions, summed
from minrisk.inputs.labels import Priors
from minrisk.inputs.leaks import leak_notices
from minrisk.inputs.matrix import Categorical, Schema, batch_rows
from minrisk.inputs.sample import Sample
from minrisk.messages import warn
from minrisk.methods.base import MomentMethod
from minrisk.methods.batches import batch_statistics, gathered
from minrisk.methods.fisher import Fisher, FisherMethod
from minrisk.methods.registry import learner_named, with_options
from minrisk.methods.statistics import ClassStatistics
from minrisk.methods.weights import weighed


@with_options
def fit(
    X: Any,
    y: Any,
    density: Any = None,
    *,
    priors: Priors = None,
    weights: Any = None,
    loss: Loss | None = None,
    categorical: Categorical = None,
    groups: Any = None,
    order: Any = None,
    **options: Any,
) -> BayesModel:
    """Learn the classes from labelled rows.

    Parameters
    ----------
    X : (n, d) array, list, data frame or Dask collection
        A plain vector is one feature. Text columns are categorical, and NaN is missing.
    y : (n,) labels
    density : str or a scikit-learn style classifier, optional
        By default "qda", or with a `loss` "auto", a calibrated blend. "qda", "lda" and "naive"
        are Gaussians with a covariance per class, one pooled covariance, or independent
        features. The others are "nearest-mean", "t", "predictive", "mixture", "parzen", "knn",
        "logistic", "boosted", and "scores" for another model's output.
    priors : mapping of label to probability, or "equal", optional
        The sample shares if left out.
    weights : (n,) array, optional
        Whole numbers are repeated rows; any others are relative importance.
    loss : Loss, optional
        The model keeps it, and uses it when given none.
    categorical : names, positions from 0, or "all", optional
        Columns whose numbers are codes of categories.
    groups, order : (n,) arrays, optional
        Wherever rows are held out, those of a group stay together, and only rows that are
        later in `order` are tested.
    **options

    Returns
    -------
    BayesModel
        Its `notices` say what was left out or repaired. Repairs also raise a `DataWarning`.

    Examples
    --------
    >>> model = fit([1.0, 2.0, 3.0, 7.0, 8.0, 9.0], list("aaabbb"))
    >>> model.densities["b"]
    Gaussian(8, var=1)
    """
    learner = learner_named(density, priors, loss, **options)
    if is_lazy(X):
        rows = without_columns(X, amounts_in(loss))
        statistics = statistics_of(learner.distributable(), rows, y, weights, categorical)
        model = learner.fit_statistics(statistics)
    else:
        model = learner.fit(
            sample := Sample.of(X, y, weights, categorical, groups, order, amounts_in(loss))
        )
        warn(leak_notices(sample))
    warn(model.notices)
    return model.with_loss(loss.for_other_rows()) if loss and loss.by_row else model


def fisher(
    X: Any,
    y: Any,
    *,
    priors: Priors = None,
    threshold: str = "bayes",
    pca: int | float | None = None,
    weights: Any = None,
    ddof: int = 1,
) -> Fisher:
    """Find the directions that best separate the classes.

    Parameters
    ----------
    X, y, priors, weights, ddof
        As in `fit`.
    threshold : {"bayes", "midpoint", "weighted", "gaussian"}
        The midpoint of the projected means corrected for the priors; the midpoint itself; the
        mean of all projections; or a Bayes rule with a variance per class on the projection.
    pca : int or float, optional
        First reduce to this many principal components, or to this share of the variance.

    Returns
    -------
    Fisher

    Examples
    --------
    >>> X = [[0, 0], [2, 0], [2, 2], [0, 2], [4, 4], [6, 4], [6, 6], [4, 6]]
    >>> fisher(X, [1, 1, 1, 1, 2, 2, 2, 2]).w.round(6)
    array([-0.5, -0.5])
    """
    method = FisherMethod(threshold=threshold, pca=pca, ddof=ddof)
    result = method.discriminant(statistics_of(method, X, y, weights), priors)
    warn(result.notices)
    return result


def statistics_of(
    method: MomentMethod, X: Any, y: Any, weights: Any, categorical: Categorical = None
) -> ClassStatistics:
    """The statistics of rows in memory or of Dask partitions, from which only sums travel."""
    if not is_lazy(X):
        sample = weighed(Sample.of(X, y, weights, categorical))
        return ClassStatistics.of(sample, method.kind_for(sample)).sketched(sample)

    def sample_of(schema: Schema | None, X: Any, y: Any, weights: Any) -> Sample:
        return weighed(Sample.of(batch_rows(X, categorical, schema), y, weights), partition=True)

    def of_part(X: Any, y: Any, weights: Any, first: ClassStatistics | None) -> ClassStatistics:
        sample = sample_of(first.schema if first else None, X, y, weights)
        return batch_statistics(method, sample, first)

    total = summed(of_part, X, y, weights)
    # As in memory, a column that turns out to have no categories is one of missing numbers.
    found = {j: texts for j, texts in total.schema.categories.items() if texts}
    schema = replace(total.schema, categories=found)
    if (usable := schema == total.schema) and total.angles and not total.gaps:
        return total
    rows = partitions(X, y, weights).map(lambda part: sample_of(schema, *part))
    return gathered(method, rows, total if usable else None)
