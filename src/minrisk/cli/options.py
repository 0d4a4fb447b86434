"""How a command and its options are declared, and the options that commands share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from minrisk.cli.typed import (
    parse_capacity,
    parse_cost,
    parse_gaussian,
    parse_number,
    parse_pairs,
    parse_priors,
    parse_setting,
)
from minrisk.messages import Message, one_of


@dataclass(frozen=True)
class Flag:
    """An option, which sets a `keyword` of the command's function.

    `form` shows its value, and lists the choices between bars if there is nothing to `parse`. A
    switch has none, and `--no-` before it turns it off if it is `negatable`.
    """

    keyword: str
    form: str
    help: Message
    parse: Callable[[str, str], Any] | None = None
    repeats: bool = False
    negatable: bool = False
    spelt: str = ""

    @property
    def names(self) -> list[str]:
        """The long name, then any short or negative one."""
        name = self.keyword.replace("_", "-")
        return self.spelt.split() or [f"--{name}", *[f"--no-{name}"] * self.negatable]

    @property
    def names_rows(self) -> bool:
        """Whether its value is a file of rows to read, which may be given as a pattern."""
        return self.form == "FILE" and self.keyword != "output"

    def value(self, text: str) -> Any:
        """What the function is given for this text."""
        if self.parse:
            return self.parse(text, self.keyword)
        if "|" in self.form:
            one_of(text, self.form.split("|"), self.keyword)
        return text


@dataclass(frozen=True)
class Command:
    """`run` takes the `arguments` and the options' keywords, and may return an exit status.

    `groups` gives the options under their headings. It is called only for the command in use,
    so that `minrisk --help` imports nothing heavy.
    """

    run: Callable[..., int | None]
    summary: Message
    arguments: str
    groups: Callable[[], Sequence["Group"]]
    examples: Sequence[str]
    details: Message | None = None
    takes_lang: bool = False
    """Whether `run` is told of --lang, which overrides a study file's language."""


Group = tuple[Message, Sequence[Flag]]


def own(*flags: Flag) -> Group:
    """The options that are particular to a command."""
    return Message("Options"), flags


def output(form: str, help: Message, repeats: bool = False) -> Flag:
    """Where a command writes."""
    return Flag("output", form, help, repeats=repeats, spelt="--output -o")


def reading_without(*keywords: str) -> Group:
    """The options for reading files, less those that mean nothing to a command."""
    title, flags = READING
    return title, [flag for flag in flags if flag.keyword not in keywords]


def fitting(*names: str) -> Group:
    """The options of these methods; by default `--density` and those of all densities."""
    from minrisk.methods.registry import DENSITIES, options_of, takers

    choice = Message(
        "One of {names}. By default qda, or auto if costs are given.", names=", ".join(DENSITIES)
    )
    flags = [] if names else [Flag("density", "NAME", choice)]
    for key, option in options_of(names or DENSITIES).items():
        users = takers(key, DENSITIES)
        shown = Message("{where}: {cause}", where=", ".join(users), cause=option.help)
        flags.append(
            Flag(
                key,
                option.form,
                shown if 0 < len(users) < len(DENSITIES) else option.help,
                parse_setting if option.form else None,
            )
        )
    return Message("Fitting"), flags


PRIORS = Flag("priors", "A=P,B=Q", Message("Priors by class, or 'equal'."), parse_priors)
FIGURES = Flag("figures", "DIR", Message("Write figures into this folder."))
FOLDS = Flag("folds", "K", Message("Use stratified k-fold, not leave-one-out."), parse_setting)
WORKING = Flag(
    "working", "", Message("Show the intermediate values, and work through the first row.")
)
SEED = Flag(
    "seed", "N", Message("Another seed gives other random draws; 0 by default."), parse_setting
)
GAUSSIAN = Flag(
    "gaussian",
    "CLASS:mean=M,var=V",
    Message("A known density (var, sd or cov), per class."),
    parse_gaussian,
    repeats=True,
)
CAPACITY = Flag(
    "capacity", "ACTION=N", Message("The most rows for an action: 200, or 5%."), parse_capacity
)
SCHEDULER = Flag("scheduler", "ADDRESS", Message("Share the work out on this Dask cluster."))
EXPLAIN = Flag("explain", "", Message("Add the three strongest reasons for each decision."))
JSON = Flag("json", "", Message("Print the result as JSON."))
LANG = Flag("lang", "en|zh", Message("The language; by default the locale's."))
TWO_COSTS = (
    Flag("positive", "CLASS", Message("The class that can be missed.")),
    Flag("miss", "COST", Message("The cost of missing a positive."), parse_number),
    Flag("false_alarm", "COST", Message("The cost of a false alarm."), parse_number),
)
COSTS: Group = (
    Message("Costs"),
    (
        TWO_COSTS[0],
        *(replace(flag, form="COST|COL", parse=parse_cost) for flag in TWO_COSTS[1:]),
        Flag("loss", "TABLE", Message("A file of losses, with both axes named.")),
        Flag("reject", "COST", Message("Allow 'reject' at this cost."), parse_cost),
    ),
)
READING: Group = (
    Message("Reading files"),
    (
        Flag("label", "COL", Message("The class column: a name, or a position from 1.")),
        Flag("ignore", "COLS", Message("Columns to leave out."), repeats=True),
        Flag("features", "COLS", Message("The columns to use, as in a,b or 2-5."), repeats=True),
        Flag(
            "categorical",
            "COLS",
            Message("Columns whose codes are categories, or all."),
            repeats=True,
        ),
        Flag("group", "COL", Message("Hold out the rows of one patient, lot or site together.")),
        Flag("time", "COL", Message("Test only on rows later than those trained on.")),
        Flag("missing", "TEXT", Message("A cell that means missing, such as -999."), repeats=True),
        Flag("decimal", ".|,", Message("The decimal mark.")),
        Flag("encoding", "NAME", Message("The text's encoding, such as gbk.")),
        Flag("map", "1=A,2=B", Message("Read these labels as those classes."), parse_pairs),
        Flag("case", "fold|keep", Message("Whether F and f are one label.")),
        Flag("sheet", "NAME", Message("A worksheet, or arrays as in X,y.")),
        Flag("header", "", Message("Whether the first row names the columns."), negatable=True),
        Flag(
            "transpose", "", Message("Whether an array's samples are its columns."), negatable=True
        ),
    ),
)
