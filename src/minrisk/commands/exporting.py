"""The command `export`."""

from pathlib import Path
from typing import Any

from minrisk.commands.arguments import protect_inputs, under_priors, wrote
from minrisk.export import write_rule
from minrisk.files import PathLike
from minrisk.inputs.labels import Priors
from minrisk.io.model_file import load
from minrisk.messages import InputError, Message
from minrisk.progress import tell
from minrisk.study.costs import Costs


def export(
    path: PathLike | None = None,
    *,
    output: PathLike | None = None,
    priors: Priors = None,
    **options: Any,
) -> None:
    """Write a saved model as a program in the language that the suffix of `output` names.

    Parameters
    ----------
    path : a model file
    output, priors, **options
        The options of ``minrisk export``, as keywords.
    """
    if not (path and output):
        raise InputError(
            "Exporting needs a model file and a file to write.",
            "Name the model, and give `output` a name such as rule.py.",
        )
    if Path(path).suffix.lower() == ".toml":
        raise InputError(
            "{path} is a study, and only a saved model can be exported.",
            "Save one with 'minrisk fit', and export that.",
            path=path,
        )
    costs = Costs(**options)
    protect_inputs([output], [path, costs.file])
    if costs.positive is not None and not costs.stated:
        raise InputError("`positive` needs the costs.", "Add `miss` and `false_alarm`.")
    model = under_priors(load(path), priors)
    if (loss := costs.table(model.classes)) not in (None, model.loss):
        if model.threshold:
            tell(Message("The losses given take the place of the model's tuned threshold."))
        model = model.with_loss(loss)
    write_rule(model, output)
    wrote(output)
