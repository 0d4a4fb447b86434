"""Every method by name. A new one is added to `METHODS`."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from minrisk.decision.model import BayesModel
from minrisk.messages import InputError, listed, one_of, suggestion
from minrisk.methods.auto import Auto
from minrisk.methods.base import Learner, Method, Option
from minrisk.methods.fisher import FisherMethod
from minrisk.methods.gaussians import Lda, Naive, Qda
from minrisk.methods.mixtures import MixtureMethod
from minrisk.methods.nearest_mean import NearestMean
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
        Auto,
        FisherMethod,
    )
}
DENSITIES = [name for name in METHODS if name != FisherMethod.name]
"""What `fit` offers. Fisher's discriminant has a function and a command of its own."""

F = TypeVar("F", bound=Callable[..., Any])


def takers(option: str, names: Iterable[str] = METHODS) -> list[str]:
    """The methods among `names` that take `option`."""
    return [name for name in names if option in METHODS[name].declared()]


def options_of(names: Iterable[str]) -> dict[str, Option]:
    """The options that any of these methods takes."""
    return {key: option for name in names for key, option in METHODS[name].declared().items()}


def method_named(name: str, **options: Any) -> Method:
    """The method `name`, with those of its `options` that are not None."""
    one_of(name, METHODS, "density")
    given = {key: value for key, value in options.items() if value is not None}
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
    return METHODS[name](**given)


def methods_named(names: str | Sequence[str], **options: Any) -> list[Method]:
    """Several methods. An option goes to those that take it, and some must."""
    names = [names] if isinstance(names, str) else names
    if not names:
        raise InputError("There is nothing to fit.", "Name at least one `density`.")
    for name in names:
        one_of(name, METHODS, "density")
    return [
        method_named(
            name, **{k: v for k, v in options.items() if name in (takers(k, names) or names)}
        )
        for name in names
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
        default = getattr(METHODS[names[0]], key)
        own.append(inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default))
        users = f" For {listed(names)}." * (len(names) < len(DENSITIES))
        lines.append(f"{key} : {option.form}, optional\n    {option.help}{users}")
    function.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
    function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
        "**options", "\n".join(lines)
    )
    return function
