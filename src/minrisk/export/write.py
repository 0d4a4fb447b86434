"""Choose the language by the file's suffix, and write the rule."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from minrisk.decision.model import bayes_model
from minrisk.export.c import c_source
from minrisk.export.excel import excel_workbook
from minrisk.export.matlab import matlab_function
from minrisk.export.python import python_module
from minrisk.export.rule import ExportedRule
from minrisk.export.sql import sql_query
from minrisk.files import PathLike, write_bytes
from minrisk.messages import InputError, Message, one_of

PRINTERS: dict[str, Callable[[ExportedRule], str | bytes]] = {
    ".py": python_module,
    ".m": matlab_function,
    ".c": c_source,
    ".sql": sql_query,
    ".xlsx": excel_workbook,
}


def write_rule(model: Any, path: PathLike) -> None:
    """Write a model, with its priors, loss and threshold, as a program that needs no minrisk.

    Parameters
    ----------
    model : BayesModel, Fisher or fitted estimator
    path : str or Path
        The suffix chooses the language: .py, .m, .c, .sql or .xlsx.
    """
    model, name, suffix = bayes_model(model), Path(path).stem, Path(path).suffix.lower()
    one_of(suffix, PRINTERS, Message("The suffix of an exported rule"))
    if model.policy().by_row:
        raise InputError(
            "A model whose costs differ by row cannot be exported.", "Export it with fixed costs."
        )
    check_function_name(path)
    content = PRINTERS[suffix](ExportedRule.of(model, name))
    write_bytes(path, content.encode() if isinstance(content, str) else content)


def check_function_name(path: PathLike) -> None:
    """Refuse a file whose function takes its name, if that cannot name a function."""
    name, suffix = Path(path).stem, Path(path).suffix.lower()
    if suffix in (".c", ".m") and not re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII):
        raise InputError(
            "The function takes the file's name, and {name!r} cannot name a function.",
            "Start with a letter, and use only letters, digits and _, as in rule{suffix}.",
            name=name,
            suffix=suffix,
        )
