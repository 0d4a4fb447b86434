"""How a program trains each kind of model, and which models it cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np

from minrisk.decision.model import BayesModel
from minrisk.decision.training import Training
from minrisk.export.lab.script import Script, number
from minrisk.language import tr
from minrisk.messages import InputError, Message, Notice
from minrisk.methods.base import Learner
from minrisk.methods.fisher import FisherMethod

_GAUSSIANS = ("qda", "lda", "naive", "nearest-mean")
_COVERED = (*_GAUSSIANS, "parzen", "knn", "fisher")
_OPTIONS = (
    "ddof",
    "smoothing",
    "prior_smoothing",
    "bandwidth",
    "window",
    "neighbours",
    "scale",
    "threshold",
    "pca",
)
_NO_REPAIR = ("keeps-rows", "neighbours")
_ALONG_THE_LINE = {"gaussian": "estimate_qda", "weighted": "estimate_weighted"}


@dataclass(frozen=True)
class Recipe:
    """`train` is an expression in X and y, whose value the subroutine `log_density` takes.

    It may use the `settings`, each of which has a value and a comment.
    """

    train: str
    log_density: str
    settings: dict[str, tuple[str, str]] = field(default_factory=dict)


def uncovered(cause: Message) -> InputError:
    """The error for a study that no program is written for."""
    return InputError(
        "A standalone program does not cover {cause}.",
        "It covers known densities, given likelihoods, and plain qda, lda, naive, nearest-mean, "
        "parzen, knn and fisher on complete rows.",
        cause=cause,
    )


def refuse_repairs(notices: Sequence[Notice]) -> None:
    """Refuse an estimate that is not the textbook's."""
    for notice in notices:
        if notice.code not in _NO_REPAIR:
            raise InputError(
                "A standalone program does not repair its data. {repair}",
                "Leave out the columns at fault, or give more rows.",
                repair=Message(notice.template, **notice.values),
            )


def ddof_setting(ddof: int) -> dict[str, tuple[str, str]]:
    """The divisor of every variance."""
    return {"ddof": (str(ddof), tr("variances divide by n - ddof"))}


def estimated_priors(learner: Learner) -> str:
    """The expression in y that estimates the priors."""
    added = learner.added_count
    return f"smoothed_shares(y, {number(added)})" if added else "class_shares(y)"


def discriminant(code: Script, method: FisherMethod, classes: int) -> str:
    """The expression in X and y that finds Fisher's directions."""
    function = "fisher_discriminant" if classes == 2 else "fisher_directions"
    if method.pca is None:
        return f"{function}(X, y)"
    return f"after_pca({code.handle(function)}, X, y, {number(method.pca)})"


def projected(code: Script, method: FisherMethod, fisher: str) -> str:
    """The expression that fits densities along the directions `fisher`."""
    estimate = code.handle(_ALONG_THE_LINE.get(method.threshold, "estimate_lda"))
    return f"estimate_projected({fisher}, {estimate}, X, y, ddof)"


def recipe(code: Script, learner: Learner, model: BayesModel) -> Recipe:
    """How to train as `learner` did when it made `model`."""
    method, schema = learner.method, model.schema
    if method.name not in _COVERED:
        raise uncovered(Message("the density {name!r}", name=method.name))
    for name, value in method.options().items():
        if name not in _OPTIONS and value:
            raise uncovered(Message("the option {name!r}", name=name))
    refuse_repairs(cast(Training, model.training).notices)
    ddof = ddof_setting(method.ddof)
    if isinstance(method, FisherMethod):
        fisher = discriminant(code, method, len(model.classes))
        return Recipe(projected(code, method, fisher), "log_projected", ddof)
    if schema.categories:
        if schema.numeric and method.name != "naive":
            raise uncovered(Message("{name!r} with columns of text", name=method.name))
        levels = [len(schema.categories.get(j, ())) for j in range(schema.size)]
        smoothing = method.options().get("smoothing", 1)
        settings = {
            "levels": (code.vector(levels), tr("values of each feature; 0 for a number")),
            "smoothing": (number(smoothing), tr("added to each count; 1 is Laplace's rule")),
        }
        return Recipe(
            "estimate_discrete(X, y, levels, smoothing, ddof)", "log_discrete", settings | ddof
        )
    if method.name in _GAUSSIANS:
        name = method.name.replace("-", "_")
        return Recipe(f"estimate_{name}(X, y, ddof)", "log_gaussians", ddof)
    densities: Any = model.source.densities
    if method.name == "parzen":
        widths = code.matrix(np.array([density.bandwidth for density in densities]))
        return Recipe(
            "parzen_windows(X, y, h)",
            "log_parzen_box" if densities[0].window == "box" else "log_parzen",
            {"h": (widths, tr("window widths, one row for each class"))},
        )
    shared = densities[0].neighbourhood
    settings = {
        "k": (str(shared.k), tr("neighbours that vote")),
        "scale": (code.vector(shared.points.unit), tr("each feature's unit of distance")),
    }
    return Recipe("nearest_neighbours(X, y, k, scale)", "log_knn", settings)
