"""The command `sample`."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from minrisk.commands.arguments import protect_inputs, wrote
from minrisk.files import PathLike
from minrisk.inputs.labels import Label, Priors
from minrisk.io.model_file import load
from minrisk.io.tables.writing import write_table
from minrisk.messages import InputError
from minrisk.study.draws import drawn_rows


def sample(
    path: PathLike | None = None,
    *,
    gaussian: Mapping[Label, Any] | None = None,
    count: int = 100,
    per_class: bool = False,
    priors: Priors = None,
    seed: int = 0,
    output: PathLike | None = None,
) -> pl.DataFrame:
    """Draw rows from a model, with their classes in the last column.

    Parameters
    ----------
    path : a model file, optional
    gaussian : mapping by class, optional
        In place of a model file. The rows of a single class have no class column.
    count, per_class, priors, seed, output
        The other options of ``minrisk sample``, as keywords.

    Returns
    -------
    polars.DataFrame
    """
    protect_inputs([output], [path])
    if bool(path) == bool(gaussian):
        raise InputError("Drawing rows needs one model.", "Name a model file, or give `gaussian`.")
    rows = drawn_rows(load(path) if path else gaussian or {}, count, per_class, priors, seed)
    if output:
        write_table(rows, output)
        wrote(output)
    return rows
