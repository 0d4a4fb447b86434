"""Read model files of every format."""

from pathlib import Path
from typing import Any

import msgspec

# Importing every method makes known the kinds of parts and notices that a file can hold.
import minrisk.methods.registry  # noqa: F401
from minrisk.decision.model import BayesModel, bayes_model
from minrisk.files import PathLike, opened, read_bytes
from minrisk.io.format1 import migrated
from minrisk.messages import InputError
from minrisk.storage import FORMAT, VERSION, restored


def is_model(path: PathLike) -> bool:
    """Whether a file is meant as a model, by its name or its first bytes."""
    if Path(path).suffix.lower() == ".json" or not Path(path).is_file():
        return Path(path).suffix.lower() == ".json"
    with opened(path) as stream:
        return FORMAT.encode() in stream.read(200)


def load(path: PathLike) -> BayesModel:
    """Read a model that `BayesModel.save` or `minrisk fit` wrote.

    Parameters
    ----------
    path : path

    Returns
    -------
    BayesModel
    """
    raw = read_bytes(path).removeprefix(b"\xef\xbb\xbf")
    try:
        content = msgspec.json.decode(raw, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError):
        content = {}
    if content.pop("format", None) != FORMAT:
        raise InputError(
            "{path} is not a minrisk model file, or is damaged.",
            "Make one with 'minrisk fit' or model.save().",
            path=path,
        )
    if isinstance(version := content.pop("version", None), int) and version > VERSION:
        raise InputError(
            "{path} has format version {version}, from a newer minrisk; this one reads up to "
            "version {known}.",
            "Upgrade minrisk.",
            path=path,
            version=version,
            known=VERSION,
        )
    try:
        return bayes_model(restored(migrated(content) if version == 1 else content))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            "{path} is damaged.", "Restore it, or fit the model again.", path=path
        ) from error
