"""Named priors and losses, where scikit-learn has recoded the labels to 0, 1, ... in order."""

import traceback
from dataclasses import replace

from minrisk.decision.loss import Loss
from minrisk.inputs.labels import Label, find, plain, sorted_labels
from minrisk.messages import InputError, listed
from minrisk.methods.base import Learner

Codes = dict[Label, int]


def _inside_a_recoder() -> bool:
    # The codes alone cannot tell. A user's own 0 and 1 need not follow the order of any names.
    for frame, _ in traceback.walk_stack(None):
        module = frame.f_globals.get("__name__", "")
        if module.startswith("sklearn.ensemble") and not module.endswith("_weight_boosting"):
            return True
        if module.startswith("sklearn.") and frame.f_code.co_name == "_fit_and_predict":
            return frame.f_locals.get("method") != "predict"
    return False


def codes_of_names(learner: Learner, classes: tuple[Label, ...]) -> Codes:
    """The code of each class that the priors or the loss name; empty if y was not recoded."""
    priors, loss = learner.priors, learner.loss
    named = list(loss.truths) if isinstance(loss, Loss) else []
    if priors is not None and hasattr(priors, "items"):
        named += [plain(label) for label, _ in priors.items()]
    coded = all(type(label) is int and label >= 0 for label in classes)
    if not coded or all(find(name, classes) is not None for name in named):
        return {}
    names = sorted_labels(set(named))
    complete = classes == tuple(range(len(names)))
    if not _inside_a_recoder():
        return {}
    if not complete or not _has_one_order(names):
        raise InputError(
            "scikit-learn has recoded the labels as {codes}, and the classes that `priors` or "
            "`loss` name, {names}, cannot be matched to them with certainty.",
            "Name every class as y spells it, and keep rows of each in every fold; or encode y "
            "as 0, 1, ... yourself and name those numbers.",
            codes=listed(classes),
            names=listed(names),
        )
    return {name: code for code, name in enumerate(names)}


def _has_one_order(names: tuple[Label, ...]) -> bool:
    """Text such as "10" may stand for a number, which sorts otherwise."""
    try:
        numbers = [float(name) for name in names]
    except (TypeError, ValueError):
        return all(isinstance(name, str) for name in names)
    return numbers == sorted(set(numbers))


def recoded_loss(loss: Loss | None, codes: Codes) -> Loss | None:
    """`loss` with codes in place of the classes' names."""
    if loss is None or not codes:
        return loss
    return Loss(
        decide={
            codes.get(action, action): (
                {codes.get(truth, truth): cost for truth, cost in row.items()}
                if isinstance(row, dict)
                else row
            )
            for action, row in loss.to_dict().items()
        }
    )


def recoded(learner: Learner, codes: Codes) -> Learner:
    """`learner` with codes in place of the classes' names."""
    priors = learner.priors
    if codes and priors is not None and not isinstance(priors, str):
        priors = {codes[label]: prior for label, prior in priors.items()}
    return replace(learner, priors=priors, loss=recoded_loss(learner.loss, codes))
