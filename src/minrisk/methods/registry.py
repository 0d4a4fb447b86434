"""Every method by name. A new one is added to `METHODS`."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from minrisk.decision.loss import Loss
from minrisk.decision.model import BayesModel
from minrisk.inputs.labels import Priors
from minrisk.messages import InputError, listed, one_of, suggestion
from minrisk.methods.auto import Auto
from minrisk.methods.base import Learner, Method, Option
from minrisk.methods.boosted import Boosted
from minrisk.methods.fisher import FisherMethod
from minrisk.methods.gaussians import Lda, Naive, Qda
from minrisk.methods.given_scores import Classifier, GivenScores
from minrisk.methods.logistic import Logistic
from minrisk.methods.mixtures import MixtureMethod
from minrisk.methods.nearest_mean import NearestMean
from minrisk.methods.stages import Staged
from minrisk.methods.student import Predictive, StudentMethod
from minrisk.methods.windows import Knn, ParzenMethod

METHODS: dict[str, type[Method]] = {
    kind.name: kind
    for kind in (
        Qda,
        Lda,
        Naive,
        NearestMean,
        StudentMethod,
        Predictive,
        MixtureMethod,
        ParzenMethod,
        Knn,
        Logistic,
        Boosted,
        GivenScores,
        Auto,
        FisherMethod,
        Classifier,
    )
}
DENSITIES = [name for name in METHODS if name not in (FisherMethod.name, Classifier.name)]
"""What `fit` offers by name. Fisher's discriminant has a function and a command of its own."""

F = TypeVar("F", bound=Callable[..., Any])


def takers(option: str, names: Iterable[str] = METHODS) -> list[str]:
    """The methods among `names` that take `option`."""
    return [name for name in names if option in options_of([name])]


def options_of(names: Iterable[str]) -> dict[str, Option]:
    """The options that any of these methods takes."""
    kinds = [METHODS[name] for name in names]
    if kinds != [FisherMethod]:
        kinds.append(Staged)
    return {key: option for kind in kinds for key, option in kind.declared().items()}


def default_density(priced: bool, **options: Any) -> str:
    """The cheapest decisions if costs are stated, unless `options` tune the textbook's rule."""
    given = {key for key, value in options.items() if value is not None}
    return Auto.name if priced and given <= Auto.declared().keys() else Qda.name


def learner_named(density: Any, priors: Priors, loss: Loss | None, **options: Any) -> Learner:
    """What the arguments of `fit` ask for."""
    name = default_density(loss is not None, **options) if density is None else density
    return Learner(method_named(name, **options), priors, loss)


def method_named(name: Any, **options: Any) -> Method:
    """The method `name` or of a classifier, with those of its `options` that are not None."""
    if hasattr(name, "fit") and not isinstance(name, type):
        # Margins are no log odds until they are calibrated.
        margins = {} if hasattr(name, "predict_proba") else {"calibrate": True}
        name, options = Classifier.name, options | margins | {"classifier": name}
    one_of(name, METHODS if "classifier" in options else [*DENSITIES, FisherMethod.name], "density")
    given = {key: value for key, value in options.items() if value is not None}
    stages = {key: given.pop(key) for key in ("transform", "calibrate") if key in given}
    for key in given.keys() - METHODS[name].declared().keys():
        if others := takers(key):
            raise InputError(
                "`{key}` does not apply to the density {name!r}.",
                "Leave it out, or choose {others}.",
                key=key,
                name=name,
                others=listed(others),
            )
        known = options_of([name])
        raise InputError(
            "The density {name!r} has no option {key!r}.",
            "Its options are {known}.",
            name=name,
            key=key,
            known=listed(known),
            hint=suggestion(key, known),
        )
    method = METHODS[name](**given)
    return Staged(inner=method, **stages) if any(stages.values()) else method


def methods_named(names: Any, **options: Any) -> list[Method]:
    """Several methods. An option goes to those that take it, and some must."""
    names = list(names) if isinstance(names, list | tuple) else [names]
    if not names:
        raise InputError("There is nothing to fit.", "Name at least one `density`.")
    kinds = [method_named(name).name for name in names]
    return [
        method_named(
            name, **{k: v for k, v in options.items() if kind in (takers(k, kinds) or kinds)}
        )
        for name, kind in zip(names, kinds, strict=True)
    ]


def learner_of(model: BayesModel) -> Learner | None:
    """What would fit `model` again; None if its densities were given."""
    if (training := model.training) is None:
        return None
    return Learner(
        method_named(training.asked, **training.options), model.stated_priors, model.loss
    )


def with_options(function: F) -> F:
    """Show the densities' options in the signature and docstring, in place of ``**options``."""
    *own, _ = inspect.signature(function).parameters.values()
    lines = []
    for key, option in options_of(DENSITIES).items():
        names = takers(key, DENSITIES)
        default = getattr(METHODS[names[0]], key, None)
        own.append(inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default))
        users = f" For {listed(names, len(names))}." * (len(names) < len(DENSITIES))
        # A form in capitals is the command line's placeholder, and says nothing of the type.
        kind = (
            option.form if not option.form.isupper() else "number" + " or list" * option.by_column
        )
        lines.append(f"{key} : {kind or 'bool'}, optional\n    {option.help}{users}")
    function.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
        "**options", "\n".join(lines)
    )
    return function
