"""One function for each part of a study, followed by the subroutines that they use."""

import re
import textwrap
from importlib.resources import files

from minrisk.export.lab.estimates import write_estimates
from minrisk.export.lab.fisher import write_fisher
from minrisk.export.lab.givens import write_data, write_model
from minrisk.export.lab.purposes import PURPOSES
from minrisk.export.lab.recipes import uncovered
from minrisk.export.lab.rules import Rules, write_priors
from minrisk.export.lab.script import INDENT, Matlab, Python, Script
from minrisk.export.lab.validation import write_validation
from minrisk.language import tr
from minrisk.messages import InputError, Message, errors_at, one_of
from minrisk.study.estimates import DensitySummary
from minrisk.study.problem import Problem
from minrisk.study.run import Result, StudyResult

LANGUAGES: dict[str, type[Script]] = {"python": Python, "matlab": Matlab}


def lab_program(
    result: StudyResult | Result, language: str, name: str = "lab", most_values: int = 2_000
) -> str:
    """A program that solves a study without minrisk, with comments in the language in force.

    Parameters
    ----------
    result : StudyResult or Result
        A solved study, or one part of it.
    language : {"python", "matlab"}
    name : str
        The name of MATLAB's main function, which should be that of its file.
    most_values : int
        The most data that a part may hold. The default suits a listing on paper.

    Returns
    -------
    str

    Raises
    ------
    InputError
        If a model is not one that such a program covers.
    """
    one_of(language, LANGUAGES, "code")
    parts: list[Result | DensitySummary]
    parts = [*result.parts, *result.estimates] if isinstance(result, StudyResult) else [result]
    names, functions = [f"part_{i + 1}" for i in range(len(parts))], []
    for function, part in zip(names, parts, strict=True):
        code = LANGUAGES[language]()
        code.call(code.say, code.text(f"== {part.title} =="))
        with errors_at(part.title):
            if isinstance(part, Result):
                _check(part.problem, most_values)
                _write_part(code, part)
            else:
                _check_size(part.X.size, most_values)
                write_estimates(code, part)
        purpose = tr("Solve one problem, print its results and draw its figures.")
        functions.append(code.function(function, purpose, code.lines))
    about = tr(
        "Bayes decisions. Each part states one problem and solves it with the subroutines below. "
        "In formulas, ωi is class i and αi is action i."
    )
    functions += _subroutines(code, "\n".join(functions))
    calls = [f"{function}()" for function in names]
    return code.program(name, about, calls, list(map(code.fitted, functions)))


def _check_size(values: int, most_values: int) -> None:
    if values > most_values:
        raise InputError(
            "The program would hold {count:,} values of data, and the limit here is {limit:,}.",
            "Use fewer rows. 'minrisk export' allows more than a report does.",
            count=values,
            limit=most_values,
        )


def _check(problem: Problem, most_values: int) -> None:
    size, tables = problem.model.schema.size, (problem.sample, problem.test, problem.rows)
    _check_size(values := size * sum(len(table) for table in tables if table), most_values)
    if not values and size > 2:
        raise InputError(
            "There is nothing for a program to decide or draw.", "Give some `rows` to decide."
        )
    if problem.limits or any(loss.by_row for loss in problem.losses):
        raise uncovered(Message("capacities, or costs that differ by row"))


def _write_part(code: Script, part: Result) -> None:
    problem = part.problem
    write_data(code, problem)
    write_priors(code, problem)
    fisher = problem.discriminant()
    if fisher and problem.only_fisher:
        write_fisher(code, problem, fisher)
    log_density = write_model(code, problem) if problem.model.source.measured else None
    (rules := Rules(code, problem, log_density)).write_main()
    if fisher and not problem.only_fisher:
        write_fisher(code, problem, fisher)
    if log_density:
        write_validation(code, part, log_density)
    rules.write_variants()


def _subroutines(code: Script, callers: str) -> list[str]:
    """Those that `callers` need, directly or not, each under its purpose."""
    template = files(__package__) / "templates" / f"subroutines.{code.suffix}.txt"
    definitions = re.split(r"\n+(?=def |function )", template.read_text("utf-8").strip())
    named = {re.findall(r"(\w+)\(", text)[0]: text for text in definitions}
    used, unread = set[str](), [callers]
    while unread:
        found = set(re.findall(r"(?<![\w.])\w+(?=[(,])", unread.pop())) & (named.keys() - used)
        used |= found
        unread += [named[name] for name in found]
    return [_explained(code, name, text) for name, text in named.items() if name in used]


def _explained(code: Script, name: str, definition: str) -> str:
    signature, _, body = definition.partition("\n")
    purpose = textwrap.indent("\n".join(code.comment(PURPOSES[name].text())), INDENT)
    return f"{signature}\n{purpose}\n{body}"
