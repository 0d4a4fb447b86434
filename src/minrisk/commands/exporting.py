"""The command `export`."""

from pathlib import Path
from typing import Any

from minrisk import language
from minrisk.commands.arguments import protect_inputs, refuse_idle_positive, under_priors, wrote
from minrisk.commands.reporting import in_one_order, report
from minrisk.export.lab import lab_program
from minrisk.export.write import check_function_name, write_rule
from minrisk.files import PathLike, write_bytes
from minrisk.inputs.labels import Priors
from minrisk.inputs.values import refuse_beside
from minrisk.io.model_file import load
from minrisk.io.study_file import read_study_keys
from minrisk.language import Language
from minrisk.messages import InputError, Message, one_of
from minrisk.progress import tell
from minrisk.study.costs import Costs
from minrisk.study.loading import named_files

_LAB_CODE = {".py": "python", ".m": "matlab"}
_MOST_VALUES = 1_000_000


def export(
    path: PathLike | None = None,
    *,
    output: PathLike | None = None,
    priors: Priors = None,
    lang: Language | None = None,
    **options: Any,
) -> None:
    """Write a saved model or a study as a program, in the language of `output`'s suffix.

    Parameters
    ----------
    path : a model file or a study file
    output, priors, lang, **options
        The options of ``minrisk export``, as keywords.
    """
    if not (path and output):
        raise InputError(
            "Exporting needs a model file and a file to write.",
            "Name the model, and give `output` a name such as rule.py.",
        )
    if Path(path).suffix.lower() == ".toml":
        refuse_beside(Message("a study file"), priors=priors, **options)
        _export_study(Path(path), Path(output), lang)
        return
    costs = Costs(**options)
    protect_inputs([output], [path, costs.file])
    refuse_idle_positive(costs)
    model = under_priors(load(path), priors)
    if (loss := costs.table(model.classes)) not in (None, model.loss):
        if model.threshold:
            tell(Message("The losses given take the place of the model's tuned threshold."))
        model = model.with_loss(loss)
    write_rule(model, output)
    wrote(output)


def _export_study(path: Path, output: Path, lang: Language | None) -> None:
    one_of(suffix := output.suffix.lower(), _LAB_CODE, Message("The suffix of a study's program"))
    check_function_name(output)
    keys = read_study_keys(path)
    protect_inputs([output], [path, *map(path.parent.joinpath, named_files(keys))])
    with language.using(lang or keys.language or language.current()):
        program = lab_program(
            in_one_order(report(path, lang=lang)), _LAB_CODE[suffix], output.stem, _MOST_VALUES
        )
        write_bytes(output, program.encode())
        wrote(output)
