"""Public functions and methods document their parameters, shapes and returns in numpydoc form."""

import inspect
import re
from pathlib import Path

import pytest

import minrisk as mr
from minrisk.evaluation.leave_one_out import LeaveOneOut
from minrisk.evaluation.roc import Roc
from minrisk.methods.fisher import Fisher
from minrisk.numerics import Array

REFERENCE = (Path(__file__).parent.parent / "docs" / "api.md").read_text("utf-8")
MODULES = (mr, mr.io, mr.plots, mr.estimators, mr.commands)
RESULTS = (Fisher, LeaveOneOut, Roc)


def public():
    found = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}
    for cls in [*filter(inspect.isclass, found.values()), *RESULTS]:
        for name, method in inspect.getmembers(cls, inspect.isroutine):
            own = getattr(method, "__module__", None) or ""
            if own.startswith("minrisk") and re.search(rf"[`.]{name}[`(]", REFERENCE):
                found[method.__qualname__] = method
    return {name: thing for name, thing in found.items() if thing not in ERRORS}


ERRORS = (mr.InputError, mr.DataWarning, mr.Comparison)
PUBLIC = public()


def section(thing, title):
    """The lines that head each entry of a section."""
    body = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.getdoc(thing), re.M | re.S)
    return re.findall(r"^\S.*", body[1], re.M) if body else []


@pytest.mark.parametrize("name", PUBLIC)
def test_parameters_and_returns_are_documented(name):
    thing = PUBLIC[name]
    signature = inspect.signature(thing)
    entries = [line.partition(" : ") for line in section(thing, "Parameters")]
    told = {each.strip("* "): kind for names, _, kind in entries for each in names.split(",")}
    if inspect.isclass(thing) and "options" in told:
        told |= dict.fromkeys(signature.parameters.keys() - told.keys(), "")
        del told["options"]
    assert told.keys() == signature.parameters.keys() - {"self"}
    assert all("(n," in told[rows] for rows in ("X", "y") if told.get(rows))
    if not inspect.isclass(thing) and signature.return_annotation is not None:
        assert (returns := section(thing, "Returns"))
        assert signature.return_annotation != Array or re.search(r"\(\w+,", returns[0])
