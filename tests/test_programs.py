"""The lab's standalone programs, run in both languages."""

import ast
import io
import re
import shutil
import subprocess
import unicodedata
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import MagicMock

import matplotlib.pyplot as plt
import numpy as np
import pytest
from commands import run as command
from exported import program
from scipy import stats

import minrisk as mr
from minrisk import language
from minrisk.export.lab import lab_program
from minrisk.io.study_file import parse_study
from minrisk.report.listing import listing
from minrisk.study.loading import load_study
from minrisk.study.run import run

DATA = next(Path(mr.__file__).parent.rglob("cells.csv")).parent
LANGUAGES = ["python", "matlab"]
plt.switch_backend("agg")  # On a desktop, the programs would open windows and wait.
# Drawing is slow, so most runs put idle functions in place of the graphics.
GRAPHICS = (
    "figure hold box title xlabel ylabel zlabel xlim plot plot3 legend set gca axis grid view"
)


def pasted(counts, d, seed):
    rng = np.random.default_rng(seed)
    rows = [
        ",".join([*map(str, (rng.normal(k, 1 + k / 3, d) @ np.tri(d).T).round(3)), "abc"[k]])
        for k, count in enumerate(counts)
        for _ in range(count)
    ]
    return "'''\n" + "\n".join([",".join([*"pqrs"[:d], "class"]), *rows]) + "\n'''"


def fitted(counts, d, keys):
    rows = np.random.default_rng(5).normal(0.5, 1.5, (6, d)).round(2).tolist()
    return f"data = {pasted(counts, d, 1)}\nrows = {rows}\n{keys}"


CELLS = """gaussians.normal = { mean = -2, var = 0.25 }
gaussians.abnormal = { mean = 2, var = 4 }
priors = { normal = 0.9, abnormal = 0.1 }
rows = "cells.csv"
"""
FISHER = """data = "fisher-train.csv"
rows = "fisher-query.csv"
density = "fisher"
priors = { 1 = 0.6, 2 = 0.4 }
"""
# Li Hang, Statistical Learning Methods, example 4.1.
LI_HANG = "\n".join(
    ["'''", "a,b,class"]
    + [
        ",".join(row)
        for row in zip("111112222233333", "SMMSSSMMLLLMMLL", "nnyynnnyyyyyyyn", strict=True)
    ]
    + ["'''"]
)
MISS = 'loss = { positive = "b", miss = 5, false_alarm = 1 }\n'
REJECT = 'loss = { positive = "b", miss = 2, false_alarm = 1, reject = 0.3 }\n'
LAB = {
    "cells": CELLS + "loss = [{ positive = 'abnormal', miss = 2, false_alarm = 4 },"
    " { positive = 'abnormal', miss = 6, false_alarm = 1 }]",
    "lines": FISHER.replace('"fisher"', '["fisher", "qda"]'),
    "estimated": "data = 'cells-labelled.csv'\npriors = { normal = 0.9, abnormal = 0.1 }\n"
    "loss = { positive = 'abnormal', miss = 6, false_alarm = 1 }",
    "given": "likelihoods = { normal = 0.2, abnormal = 0.4 }\n"
    "priors = { normal = 0.9, abnormal = 0.1 }\n"
    "loss = { positive = 'abnormal', miss = 6, false_alarm = 1 }",
}
MODELS = {
    "known plane": "gaussians.a = { mean = [0, 0], cov = [[1, 0.5], [0.5, 2]] }\n"
    f"gaussians.b = {{ mean = [1, 2], var = 1 }}\nrows = [[0, 1], [2, 2], [80, -90]]\n{REJECT}",
    "known three": "gaussians = { a = { mean = 0, sd = 1 }, b = { mean = 2, sd = 1 },"
    " c = { mean = 3, sd = 3 } }\nrows = [1, -4, 2]",
    "equal variances": "gaussians = { a = { mean = 0, sd = 2 }, b = { mean = 2, sd = 2 } }\n"
    f"rows = [1, 0]\npriors = ['equal', {{ a = 0.8, b = 0.2 }}]\n{REJECT}",
    "qda": fitted([12, 9, 10], 3, f"test = {pasted([5, 5, 5], 3, 2)}"),
    "lda": fitted([14, 9], 2, f"density = 'lda'\noptions = {{ ddof = 0 }}\n{MISS}"),
    "naive": fitted([14, 9], 4, "density = ['naive', 'lda']\nsubsets = [['p', 'r'], ['q']]"),
    "means": fitted([14, 9], 2, "density = 'nearest-mean'"),
    "parzen": fitted([14, 9], 2, f"density = 'parzen'\npriors = {{ a = 0.7, b = 0.3 }}\n{MISS}"),
    "parzen line": fitted([14, 9], 1, "density = 'parzen'\noptions = { bandwidth = 0.8 }"),
    "box": fitted([14, 9], 2, "density = 'parzen'\noptions = { bandwidth = 2, window = 'box' }"),
    "knn": fitted([14, 9, 8], 3, "density = 'knn'\noptions = { neighbours = 4 }"),
    "discrete": f'data = {LI_HANG}\ncategorical = "all"\nrows = "a,b\\n2,S\\n3,L"',
    "smoothed": f'data = {LI_HANG}\ncategorical = "all"\nrows = "a,b\\n2,S\\n3,L"\n'
    "options = { prior_smoothing = 3 }",
    "smoothed lda": fitted([14, 9], 2, "density = 'lda'\noptions = { prior_smoothing = 20 }"),
    "mixed": f'data = {LI_HANG}\ndensity = "naive"\nrows = "a,b\\n2,S\\n3,L"',
    "midpoint": FISHER + "fisher = { threshold = 'midpoint' }",
    "weighted": fitted([14, 9], 2, "density = 'fisher'\nfisher = { threshold = 'weighted' }"),
    "curved": fitted(
        [14, 9], 2, f"density = 'fisher'\nfisher = {{ threshold = 'gaussian' }}\n{MISS}"
    ),
    "components": fitted([14, 9], 4, "density = 'fisher'\nfisher = { pca = 0.9 }"),
    "directions": fitted([12, 9, 10], 3, "density = 'fisher'"),
}
MARKED = ["equal variances", "qda", "naive", "parzen line", "discrete", "smoothed", "curved"]
STUDIES = {"lab": LAB, "models": MODELS, "marked": {title: MODELS[title] for title in MARKED}}


def study_text(parts):
    texts = (f"[[part]]\ntitle = '{t} part'\n{k}\n" for t, k in parts.items())
    return "version = 1\n" + "".join(texts)


def solve(parts):
    return run(load_study(parse_study(study_text(parts), "study"), DATA.joinpath, "study"))


@cache
def solved(study):
    return solve(STUDIES[study])


def execute(text, code, folder, draw=False):
    """What the program prints, and with `draw` the number of its figures."""
    if code == "python":
        text = text.replace("import matplotlib.pyplot as plt", "").replace("plt.show()", "")
        with redirect_stdout(io.StringIO()) as out:
            exec(text, {"__name__": "__main__", "plt": plt if draw else MagicMock()})
            for number in plt.get_fignums() if draw else ():
                plt.figure(number).canvas.draw()
                print(number)
        plt.close("all")
        return out.getvalue()
    if draw:
        program("gnuplot")
    (folder / "lab.m").write_text(text, "utf-8")
    for name in () if draw else GRAPHICS.split():
        (folder / f"{name}.m").write_text(f"function h = {name}(varargin)\nh = 0;\nend\n")
    if not draw:
        (folder / "bar.m").write_text("function h = bar(values)\nh = values(1, :);\nend\n")
    script = (
        "set(0, 'defaultfigurevisible', 'off'); lab;" + " disp(numel(get(0, 'children')))" * draw
    )
    done = subprocess.run(
        [program("octave-cli"), "--norc", "--no-history", "--eval", script],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=LANGUAGES)
def printed(request, tmp_path_factory):
    @cache
    def output(study, lang="en"):
        with language.using(lang):
            text = lab_program(solved(study), request.param)
        return execute(text, request.param, tmp_path_factory.mktemp("program"))

    return output


def sections(output, title):
    """The words under each heading of one part."""
    part = output.split(f"== {title} part ==\n")[1].split("\n== ")[0]
    found = re.findall(r"^(\S.*):\n((?: .*\n?)*)", part, re.M)
    return {heading: body.replace(",", " ").split() for heading, body in found}


def near(values):
    return pytest.approx(np.ravel(values).tolist(), rel=1e-6, abs=1e-9)


def numbers(words):
    return list(map(float, words))


def test_the_cells_have_the_labs_answers(printed):
    cells = sections(printed("lab"), "cells")
    for heading, expected in {
        "Minimum-error decisions": "000000000000010111000101",
        "Minimum-risk decisions": "000000000000010111000001",
        "Minimum-risk decisions, loss 2": "100010010000110111001101",
    }.items():
        assert "".join(str(int(word == "abnormal")) for word in cells[heading]) == expected
    assert cells["Samples on which the two rules differ"] == ["22"]
    assert numbers(cells["Posteriors"][1:2]) == near(0.45449377)
    assert numbers(cells["Minimum-error boundaries"]) == near([-4.012801793, -0.5205315407])
    assert numbers(cells["Minimum-risk boundaries"]) == near([-4.115630261, -0.4177030720])
    assert numbers(cells["Exact error rate"] + cells["Bayes risk"]) == near(
        [0.01166122858, 0.02528625326]
    )
    estimated = sections(printed("lab"), "estimated")
    assert float(estimated["Minimum-risk boundaries"][-1]) == pytest.approx(0.088166, abs=1e-6)
    assert numbers(sections(printed("lab"), "given")["Conditional risks"]) == near(
        [12 / 11, 9 / 11]
    )


def test_fisher_has_the_labs_answers(printed):
    fisher = sections(printed("lab"), "lines")
    assert numbers(fisher["Fisher direction"]) == near([-0.36118144, 0.90707259, -0.21625744])
    assert numbers(fisher["Fisher criterion J"]) == near(0.32315664)
    assert numbers(fisher["Fisher threshold"]) == near(0.76468412)
    assert fisher["Fisher decisions"] == list("12221")
    assert fisher["Leave-one-out, fisher, wrong rows"] == ["40"]
    assert fisher["Leave-one-out, qda, wrong rows"] == ["40", "69"]
    assert numbers(sections(printed("models"), "midpoint")["Fisher threshold"]) == near(0.79088473)


@pytest.mark.parametrize("title", MODELS)
def test_a_program_agrees_with_the_library(printed, title):
    said = sections(printed("models"), title)
    part = next(part for part in solved("models").parts if part.title == f"{title} part")
    problem = part.problem
    model, rows, loss = problem.model, problem.rows, problem.loss
    assert numbers(said["Posteriors"]) == near(model.posterior(rows))
    assert said["Minimum-error decisions"] == list(map(str, model.decide(rows)))
    if loss:
        assert numbers(said["Conditional risks"]) == near(model.risk(rows, loss))
        assert said["Minimum-risk decisions"] == list(map(str, model.decide(rows, loss)))
    if model.schema.on_a_line:
        heading = "Minimum-risk boundaries" if loss else "Minimum-error boundaries"
        assert numbers(said[heading]) == near([r.low for r in model.regions(loss)[1:]])
    if model.schema.on_a_line and model.source.gaussians:
        heading = "Bayes risk" if loss else "Exact error rate"
        assert numbers(said[heading]) == near(model.bayes_risk(loss).risk)
    if fisher := problem.discriminant():
        assert numbers(said["Fisher direction"]) == near(fisher.directions.T)
        assert numbers(said["Fisher criterion J"]) == near(fisher.criteria)
        heading = "Fisher decisions" if problem.only_fisher else "Classes by Fisher's rule"
        assert said[heading] == list(map(str, fisher.decide(rows)))
    if problem.test:
        assert numbers(said["Test set, error rate"]) == near(part.rule.test.error)
    if sample := problem.sample:
        learner = problem.learners[0]
        name, options = learner.method.name, learner.method.options()
        held = mr.leave_one_out(sample.X, sample.y, name, priors=learner.priors, **options)
        name = "naive" if model.schema.categories else name
        assert numbers(said[f"Leave-one-out, {name}, wrong rows"]) == (held.wrong + 1).tolist()
        if loss:
            cost = held.evaluate(loss, priors=learner.priors).mean_loss
            assert numbers(said[f"Leave-one-out, {name}, mean loss"]) == near(cost)


def test_compared_models_have_the_reports_error_rates(printed):
    said = sections(printed("models"), "naive")
    part = next(part for part in solved("models").parts if part.title == "naive part")
    assert len(part.comparison) == 4
    for each in part.comparison:
        heading = f"Leave-one-out, {each.density} ({', '.join(each.features)}), error rate"
        assert numbers(said[heading]) == near(each.error)


def test_naive_bayes_prints_li_hangs_table(printed):
    table = sections(printed("models"), "discrete")["Likelihoods, a (1, 2, 3)"]
    assert numbers(table) == near([4 / 9, 3 / 9, 2 / 9, 3 / 12, 4 / 12, 5 / 12])


@pytest.mark.parametrize(("study", "lang"), [("lab", "en"), ("lab", "zh"), ("marked", "en")])
def test_the_checker_passes_what_a_program_prints(printed, study, lang, tmp_path):
    shutil.copytree(DATA, tmp_path, copy_function=shutil.copy, dirs_exist_ok=True)
    (tmp_path / "study.toml").write_text(study_text(STUDIES[study]), "utf-8")
    (tmp_path / "sheet.txt").write_text(printed(study, lang), "utf-8")
    marked = command("check", tmp_path / "study.toml", tmp_path / "sheet.txt")
    assert marked.status == 0, marked.out + marked.err


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_kind_of_figure_is_drawn(code, tmp_path):
    result = solve(
        {
            "cells": LAB["cells"],
            "lines": FISHER,
            "plane": MODELS["known plane"],
            "given": LAB["given"],
        }
    )
    # Three curves; the direction and the projections; two rules' regions; two sets of bars.
    assert execute(lab_program(result, code), code, tmp_path, draw=True).split()[-1] == "9"


@pytest.mark.parametrize("code", LANGUAGES)
def test_users_text_stays_text(code, tmp_path):
    first, second = "it's 5%d \\n $x_{$", '_b"); #'
    keys = (
        f"gaussians = {{ {first!a} = {{ mean = 0, sd = 1 }}, '{second}' = {{ mean = 4, sd = 1 }} }}"
    )
    text = lab_program(solve({"t %s": f"{keys}\nrows = [0, 4]"}), code)
    output = execute(text, code, tmp_path, draw=code == "python")
    assert f"  {first}, {second}\n" in output
    assert "== t %s part ==" in output


def test_a_program_needs_only_numpy_and_matplotlib_and_has_no_idle_subroutine():
    tree = ast.parse(lab_program(solved("lab").parts[0], "python"))
    imports = (n for n in tree.body if isinstance(n, ast.Import | ast.ImportFrom))
    modules = {(getattr(n, "module", None) or n.names[0].name).split(".")[0] for n in imports}
    assert modules == {"math", "types", "numpy", "matplotlib"}
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    assert defined <= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def test_matlab_programs_avoid_what_only_octave_has():
    text = lab_program(solved("models"), "matlab") + lab_program(solved("lab"), "matlab")
    code = re.sub("%.*", "", text)
    assert not re.findall(
        r'[#"!]|[-+*/]=|\+\+|\)\(|\)\{|\bend\w+\b(?<!ends)|\b(?:printf|rows|columns)\(', code
    )


@pytest.mark.parametrize("code", LANGUAGES)
def test_comments_follow_the_language(code):
    with language.using("zh"):
        text = lab_program(solved("models"), code)
    assert "贝叶斯公式" in text
    assert not re.search(r"\b(the|each|of)\b", text)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (fitted([14, 9], 2, "density = 'logistic'"), "'logistic'"),
        (fitted([14, 9], 2, "options = { shrinkage = 0.1 }"), "'shrinkage'"),
        (fitted([14, 2], 3, ""), "does not repair"),
        (f"data = {LI_HANG}\ndensity = 'knn'", "columns of text"),
        (CELLS.replace('"cells.csv"', "[1, nan]"), "missing values"),
        (fitted([300, 300], 4, "fisher = false"), "2,424 values"),
        (
            "gaussians = { a = { mean = [0, 0, 0], sd = 1 }, b = { mean = [1, 1, 1], sd = 1 } }",
            "nothing",
        ),
    ],
    ids=range(7),
)
def test_what_is_not_covered_is_named(keys, cause):
    with pytest.raises(mr.InputError, match=cause):
        lab_program(solve({"part": keys}), "python")


def test_leave_one_out_is_left_out_where_a_fold_is_singular(tmp_path):
    text = lab_program(solve({"few": fitted([9, 3], 2, "")}), "python")
    assert "Leave-one-out is not run here for qda." in text
    assert "Posteriors" in execute(text, "python", tmp_path)


def test_the_command_exports_a_study_in_its_language(tmp_path):
    study = tmp_path / "study.toml"
    assert command("init", "fisher", "-o", study, "--lang", "zh").status == 0
    assert command("export", study, "-o", tmp_path / "mine.m").status == 0
    text = (tmp_path / "mine.m").read_text("utf-8")
    assert text.startswith("function mine()\n")
    assert "类内离散度" in text
    assert command("export", study, "-o", tmp_path / "lab.py", "--lang", "en").status == 0
    output = execute((tmp_path / "lab.py").read_text("utf-8"), "python", tmp_path)
    assert "Fisher decisions:\n  1, 2, 2, 2, 1\n" in output
    assert command("export", study, "-o", tmp_path / "lab.c").refused("'.py', '.m'")
    assert command("export", study, "-o", tmp_path / "a.m", "--miss", 2).refused("--miss")
    for name in ("my lab", "show", "end"):
        assert command("export", study, "-o", tmp_path / f"{name}.m").refused(repr(name))


def test_the_library_listing_pairs_fishers_offset_with_its_own_direction(monkeypatch):
    monkeypatch.chdir(DATA)
    shown = []
    exec(listing(solved("lab").parts[1]), {"print": lambda *values: shown.append(values)})
    w, _, offset = next(values for values in shown if len(values) == 3)
    rows = np.loadtxt("fisher-query.csv", delimiter=",", skiprows=1)
    assert np.where(rows @ w + offset > 0, 1, 2).tolist() == [1, 2, 2, 2, 1]


@pytest.mark.parametrize("code", LANGUAGES)
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_no_line_is_wider_than_a_page(code, lang):
    with language.using(lang):
        text = "".join(lab_program(solved(study), code) for study in ("lab", "models"))
    for line in text.splitlines():
        assert len(line) + sum(unicodedata.east_asian_width(c) in "WF" for c in line) <= 92, line


@pytest.mark.parametrize("code", LANGUAGES)
def test_wide_rows_are_broken_without_harm(code, tmp_path):
    mean = np.arange(30) / 7
    keys = f"gaussians.a = {{ mean = {mean.tolist()}, var = 90 }}\n"
    keys += f"gaussians.b = {{ mean = {[0] * 30}, var = 90 }}\nrows = [{mean.tolist()}]"
    text = lab_program(solve({"wide": keys}), code)
    assert max(map(len, text.splitlines())) <= 92
    first = 1 / (1 + np.exp(-mean @ mean / 180))
    said = sections(execute(text, code, tmp_path), "wide")
    assert numbers(said["Posteriors"]) == near([first, 1 - first])


def test_a_program_says_if_the_report_holds_out_otherwise():
    said = {p.title: "several samples" in lab_program(p, "python") for p in solved("marked").parts}
    assert (said["discrete part"], said["qda part"]) == (True, False)


@pytest.mark.parametrize("code", LANGUAGES)
@pytest.mark.parametrize("d", [1, 2])
def test_a_program_estimates_one_density(code, d, tmp_path):
    X, x = np.random.default_rng(0).normal(size=(12, d)).round(2), np.full(d, 0.3)
    rows = "\n".join(",".join(map(str, row)) for row in ["pq"[:d], *X])
    study = f"""version = 1
        [[estimate]]
        title = "one part"
        data = '''{rows}'''
        method = "ml bayes parzen knn"
        values = [{x.tolist()}]
        bandwidth = 0.5
        neighbours = 3
        prior_mean = 1
        prior_var = 2
        var = 4"""
    text = lab_program(run(load_study(parse_study(study, "s"), Path)), code)
    said = sections(execute(text, code, tmp_path, draw=True), "one")
    radius, spread = np.sort(np.linalg.norm(X - x, axis=1))[2], 1 / (1 / 2 + 12 / 4)
    expected = {
        "ml": stats.multivariate_normal(X.mean(axis=0), np.cov(X.T, ddof=0)).pdf(x),
        "bayes": stats.norm(spread * (1 / 2 + X.sum(axis=0) / 4), (4 + spread) ** 0.5)
        .pdf(x)
        .prod(),
        "parzen h=0.5": stats.norm(X, 0.5).pdf(x).prod(axis=1).mean(),
        "knn k=3": 3 / 12 / (2 * radius if d == 1 else np.pi * radius**2),
    }
    for name, value in expected.items():
        assert numbers(said[f"p(x), {name}"]) == near(value)


def test_a_models_name_in_a_heading_is_not_another_parts_title(tmp_path):
    keys = {
        "qda": fitted([14, 9], 2, f"density = ['qda', 'lda']\n{MISS}\npriors = ['equal', 'equal']"),
        "lda": fitted([9, 12], 2, f"density = ['lda', 'qda']\n{MISS}"),
        "Fisher": FISHER,
    }
    study = study_text(keys).replace(" part'", "'")
    shutil.copytree(DATA, tmp_path, copy_function=shutil.copy, dirs_exist_ok=True)
    (tmp_path / "study.toml").write_text(study, "utf-8")
    command("export", tmp_path / "study.toml", "-o", tmp_path / "lab.py")
    output = execute((tmp_path / "lab.py").read_text("utf-8"), "python", tmp_path)
    (tmp_path / "sheet.txt").write_text(output, "utf-8")
    marked = command("check", tmp_path / "study.toml", tmp_path / "sheet.txt", "--json").json
    assert marked["passed"]
    titles = [answer["part"] for answer in marked["answers"]]
    assert titles == sorted(titles, key=list(keys).index)
    assert set(titles) == set(keys)
