"""The parameters that many public functions share, described once."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_SHARED = {
    "capacity": "mapping of action to int, or to a share such as 0.05\n"
    "    The most rows that may get each of these actions.",
    "categorical": "names or positions of columns, optional\n    Their numbers are categories.",
    "X": "(n, d) array or data frame\n    NaN means missing.",
    "y": "(n,) labels",
    "P": "(n, K) array\n    Probabilities, with a column for each of `classes`.",
    "classes": "sequence of labels",
    "model": "BayesModel",
    "loss": "Loss, optional\n    Without one, a model uses its own, or else every error costs 1.",
    "priors": 'mapping of label to probability, or "equal"',
    "positive": "label\n    The class to detect, such as a disease.",
    "miss": "float\n    The cost of deciding negative on a positive.",
    "false_alarm": "float\n    The cost of deciding positive on a negative.",
    "prior": "float, optional\n    P(positive); by default its share of the rows.",
    "weights": "(n,) array, optional\n    How many times each row counts.",
    "level": "float\n    The confidence of the intervals.",
    "density": "str\n    As in `fit`.",
    "**options": "keywords\n    As in `fit`.",
}


def documented(returns: str) -> Callable[[F], F]:
    """Add numpydoc's Parameters and Returns to a function that takes only shared parameters."""

    def add(function: F) -> F:
        names = (
            str(each).partition(":")[0] for each in inspect.signature(function).parameters.values()
        )
        told = "\n".join(f"{n} : {_SHARED[n]}" for n in names if n != "self")
        sections = f"\n\nParameters\n----------\n{told}" * bool(told)
        about, *examples = inspect.cleandoc(function.__doc__ or "").partition("\n\nExamples\n")
        function.__doc__ = "".join([about, sections, f"\n\nReturns\n-------\n{returns}", *examples])
        return function

    return add
