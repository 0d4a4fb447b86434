"""The page's controls by the settings that messages name."""

from minrisk.language import tr
from minrisk.messages import Message, Naming, naming


def control_titles() -> dict[str, str]:
    """The title of the control for each setting that the page has."""
    return {
        "label": tr("Label"),
        "features": tr("Features (all if empty)"),
        "density": tr("Density"),
        "transform": tr("Transform"),
        "calibrate": tr("Calibrate"),
        "group": tr("Groups to hold out together"),
        "time": tr("Time column"),
        "ignore": tr("Columns to leave out"),
        "categorical": tr("Columns of categories"),
        "missing": tr("Cells that mean missing"),
        "map": tr("Rename labels, as in 1=good"),
        "case": tr("Letter case"),
        "sheet": tr("Sheet or arrays"),
        "header": tr("First row"),
        "transpose": tr("Samples of an array"),
        "decimal": tr("Decimal mark"),
        "encoding": tr("Encoding"),
    }


def entry_titles() -> dict[str, dict[object, str]]:
    """The entries of each menu that is the same for all files."""
    return {
        "transform": {"normal": tr("normal scores"), "log": tr("logarithms")},
        "calibrate": {True: tr("on held-out rows")},
        "case": {"fold": tr("F and f are one class"), "keep": tr("F and f differ")},
        "header": {True: tr("names the columns"), False: tr("holds data")},
        "transpose": {False: tr("are its rows"), True: tr("are its columns")},
        "decimal": {".": "1.5", ",": "1,5"},
    }


def _as_control(name: str, value: str) -> str:
    if title := (control_titles() | {"priors": tr("Priors")}).get(name):
        entries = {str(entry): text for entry, text in entry_titles().get(name, {}).items()}
        return f"“{title} → {entries.get(value, value)}”" if value else f"“{title}”"
    flag = "no-" * (value == "False") + name.replace("_", "-")
    option = f"--{flag}" if value in ("", "True", "False") else f"--{flag} {value}"
    return tr("{option} (an option of the command line)", option=option)


def page_text(message: Message, name: Naming = _as_control) -> str:
    """A message with its settings named as the page's controls."""
    token = naming.set(name)
    try:
        return message.text()
    finally:
        naming.reset(token)


def controls_in(message: Message) -> set[str]:
    """The settings that a message names and the page has."""
    named: dict[str, str] = {}
    page_text(message, named.setdefault)
    return named.keys() & control_titles().keys()
