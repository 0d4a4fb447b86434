"""scikit-learn adapters."""

try:
    # The adapter imports Tags, which arrived in 1.6, so an older version fails here too.
    from minrisk.estimators.classifiers import BayesClassifier, FisherDiscriminant, loss_scorer
except ImportError as error:
    raise ImportError(
        "minrisk.estimators needs scikit-learn 1.6 or newer: "
        'in minrisk\'s folder, run pip install ".[sklearn]".'
    ) from error

__all__ = ["BayesClassifier", "FisherDiscriminant", "loss_scorer"]
