"""The checker, against answers from small programs like a student's."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from commands import run
from scipy.optimize import brentq
from scipy.stats import norm

from minrisk import InputError, commands, lab

X = lab.cells()
ERROR, RISK = "000000000000010111000101", "000000000000010111000001"
TRANSPOSED = "100000000000110111000101"
BITS = np.array(list(RISK), dtype=int)
DATA = Path(__file__).parent / "data"
SHEETS = DATA / "cases" / "answers"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def posterior(x=X, sd=(0.5, 2), priors=(0.9, 0.1), factor=True):
    joint = norm.pdf(np.c_[x], (-2, 2), sd) * priors * (1 if factor else np.array(sd))
    with np.errstate(invalid="ignore"):
        return joint / joint.sum(axis=1, keepdims=True)


def decisions(P, miss=2, false_alarm=4):
    return (miss * P[:, 1] > false_alarm * P[:, 0]).astype(int)


def fisher():
    points, y = lab.fisher_samples()
    a, b = points[y == 1], points[y == 2]
    within = 35 * (np.cov(a.T) + np.cov(b.T))
    gap = a.mean(axis=0) - b.mean(axis=0)
    w = np.linalg.solve(within, gap)
    return w, gap, within, -w @ (a.mean(axis=0) + b.mean(axis=0)) / 2


def marks(*args):
    result = run("check", *args, "--json")
    found = json.loads(result.out or pytest.fail(result.err))
    assert result.status == (0 if found["passed"] else 1)
    if not found["sheets"]:
        assert found["passed"] == all(answer["right"] for answer in found["answers"])
    return found


def verdicts(*args):
    return marks(*args)["answers"]


def sheet(text, study="cells", *more):
    Path("sheet.txt").write_text(text, "utf-8")
    (found,) = marks(study, "sheet.txt", *more)["sheets"]
    return found


def by_question(found):
    return [question["mark"] for question in found["questions"]]


def by_answer(found):
    return [(answer["topic"], answer["verdict"]) for answer in found["answers"]]


def asking(template, questions):
    run("init", template)
    text = Path("study.toml").read_text("utf-8").partition("\nquestions =")[0]
    Path("study.toml").write_text(text + f"\nquestions = {questions}" * (questions is not None))
    return "study.toml"


def verdict(study, topic, values, *more):
    (answer,) = verdicts(study, f"--{topic}={values}", *more)
    return answer


def matlab(rows, heading="Columns {} through {}"):
    def block(i):
        lines = ("".join(f"{v:10.4f}" for v in row[i : i + 8]) for row in rows)
        return f"  {heading.format(i + 1, i + 8)}\n\n" + "\n".join(lines)

    return "ans =\n\n" + "\n\n".join(map(block, (0, 8, 16)))


def named(first, second):
    return np.array([first, second])[BITS]


@pytest.mark.parametrize(
    "text",
    [
        RISK,
        BITS.tolist(),
        list(BITS),
        repr(BITS.astype(float)),
        BITS + 1,
        BITS == 1,
        list(BITS == 1),
        matlab([BITS]),
        "\n".join(f"{bit:.18e}" for bit in BITS),
        repr(named("Normal", "Abnormal")),
        "，".join(named("正常", "异常")),
        "".join(named("正常", "异常")),
        " ".join(named("ω1", "ω2")),
        "\n".join(named("class 1", "class 2")),
        "\n".join(f"第{i}个细胞：{label}" for i, label in enumerate(named("正常", "异常"))),
        "\n".join(f"decision {i}: {bit}" for i, bit in enumerate(BITS)),
    ],
    ids=lambda text: ascii(str(text)[:12]),
)
@pytest.mark.parametrize("lang", ["en", "zh"])
def test_right_decisions_in_every_form(text, lang):
    found = verdict("cells", "decisions", text, "--lang", lang)
    assert (found["verdict"], found["rule"], found["loss_number"]) == ("right", "risk", 1)


@pytest.mark.parametrize(
    "text",
    [
        posterior().tolist(),
        posterior(),
        repr(posterior().T.round(4)),
        posterior()[:, 1].round(3).tolist(),
        (1 - posterior()[:, 1]).tolist(),
        " ".join(f"{p:.4g}" for p in posterior()[:, 0]),
        " ".join(f"{p:.1%}" for p in posterior()[:, 1]),
        matlab(posterior().T),
        matlab(posterior().T, "列 {} 至 {}"),
    ],
    ids=range(9),
)
def test_right_posteriors_in_every_form(text):
    assert verdict("cells", "posteriors", text)["verdict"] == "right"


def test_one_wrong_digit_is_found():
    P = posterior()[:, 1].round(4)
    P[21] -= 0.0001
    found = verdict("cells", "posteriors", P.round(4).tolist())
    assert [d["at"] for d in found["differences"]] == [22]
    assert found["mistakes"] == []


def test_a_heading_ties_posteriors_to_their_class():
    P = posterior()[:, 1].round(4).tolist()
    assert verdict("cells", "posteriors", f"P(abnormal|x) = {P}")["right"]
    assert not verdict("cells", "posteriors", f"P(normal|x) = {P}")["right"]


def test_fractions():
    assert verdict("likelihoods", "posteriors", "9/11, 2/11")["verdict"] == "right"


@pytest.mark.parametrize("study", ["cells", "lab"])
def test_the_transposed_loss_comes_first(study):
    assert "".join(map(str, decisions(posterior(), 4, 2))) == TRANSPOSED
    (found,) = verdicts(study, TRANSPOSED)
    assert found["mistakes"][0] == ["transposed_loss"]
    assert [d["at"] for d in found["differences"]] == [1, 13, 22]
    assert "out if the loss table is transposed" in run("check", study, TRANSPOSED).out
    assert "损失表被转置了" in run("check", study, TRANSPOSED, "--lang", "zh").out


def test_nineteen_abnormal_cells():
    chosen = decisions(posterior(sd=(0.25, 4)), 1, 1)
    assert chosen.sum() == 19
    assert verdict("cells", "decisions", chosen)["mistakes"][0] == ["variance_as_sd"]


@pytest.mark.parametrize(
    ("mistake", "keywords"),
    [
        ("variance_as_sd", {"sd": (0.25, 4)}),
        ("no_factor", {"factor": False}),
        ("swapped_priors", {"priors": (0.1, 0.9)}),
        ("no_priors", {"priors": (1, 1)}),
    ],
)
def test_mistakes_in_the_posterior(mistake, keywords):
    P = posterior(**keywords)
    assert verdict("cells", "posteriors", P.round(4))["mistakes"] == [[mistake]]
    assert [mistake] in verdict("cells", "decisions", decisions(P))["mistakes"]


def test_higher_risk():
    assert verdict("cells", "decisions", 1 - BITS)["mistakes"][0] == ["higher_risk"]


def test_boundaries():
    assert verdict("cells", "boundaries", "-0.4177, -4.1156")["verdict"] == "right"
    assert verdict("cells", "boundaries", "-0.5205")["mistakes"] == [["one_boundary"]]
    # Both multiply the threshold by 4.
    both = [["transposed_loss"], ["no_factor"]]
    assert verdict("cells", "boundaries", "-3.9035 -0.6298")["mistakes"] == both


def test_the_divisor():
    x, y = lab.labelled_cells()
    a, b = x[y == "normal"], x[y == "abnormal"]

    def odds(t):
        return np.log(9) + norm.logpdf(t, a.mean(), a.std()) - norm.logpdf(t, b.mean(), b.std())

    grid = np.arange(-500.0, 500)
    starts = grid[:-1][np.diff(np.sign(odds(grid))) != 0]
    cuts = " ".join(f"{brentq(odds, start, start + 1):.4f}" for start in starts)
    assert verdict("estimated", "boundaries", cuts)["mistakes"] == [["divisor"]]


def test_a_boundary_that_no_sample_reaches_may_be_left_out():
    assert verdict("estimated", "boundaries", "0.088166")["verdict"] == "right"
    assert verdict("estimated", "boundaries", "0.102389")["mistakes"] == [["divisor"]]


def with_rows(tmp_path, template, rows):
    run("init", template)
    text = (tmp_path / "study.toml").read_text("utf-8").replace('rows = "cells.csv"', "")
    (tmp_path / "study.toml").write_text(f"{text}\nrows = {rows}\n", "utf-8")
    return "study.toml"


def test_underflow_and_one_boundary_in_decisions(tmp_path):
    x = [-2, -1, 3, 80, -6]
    study = with_rows(tmp_path, "cells", x)
    P = posterior(x)
    assert verdict(study, "posteriors", P.round(4))["mistakes"] == [["underflow"]]
    assert verdict(study, "decisions", P.argmax(axis=1))["mistakes"] == [["underflow"]]
    assert ["one_boundary"] in verdict(study, "decisions", np.array(x) > -0.52)["mistakes"]


@pytest.mark.parametrize("rule", ["error", "risk"])
@pytest.mark.parametrize("codes", ["0 1 0", "1 2 1"])
def test_codes_do_not_follow_sorted_order(tmp_path, rule, codes):
    study = with_rows(tmp_path, "estimated", [-2, 3, -1.5])
    assert verdict(study, "decisions", codes, "--rule", rule)["verdict"] == "right"


@pytest.mark.parametrize("scale", [1, -1, 4.5233, 70, -1e-5, 1e6])
def test_a_direction_is_right_at_any_scale(scale):
    text = " ".join(f"{v:.3e}" for v in scale * fisher()[0])
    assert verdict("fisher", "direction", text)["verdict"] == "right"


def test_fishers_mistakes():
    w, gap, within, middle = fisher()
    assert verdict("fisher", "direction", "w =\n 1.0e-03 *\n -0.0798\n 0.2005\n -0.0478")["right"]
    assert verdicts("lab", f"{gap}")[0]["mistakes"] == [["no_within"]]
    assert verdict("fisher", "direction", within @ gap)["mistakes"] == [["not_inverted"]]
    shift = np.log(0.6 / 0.4) / 70
    for scale in (1, -1 / np.linalg.norm(w), 70):
        assert verdict("fisher", "boundaries", f"{scale * (middle + shift):.5f}")["right"]
        wrong = verdict("fisher", "boundaries", f"{scale * (middle - shift):.5f}")
        assert wrong["mistakes"] == [["prior_sign"]]
    assert verdicts("lab", "1 2 2 2 1")[0]["verdict"] == "right"


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("direction", "0 1 0"),
        ("direction", "-0.4 0.9 -0.2"),
        ("boundaries", "-4 0"),
        ("posteriors", posterior()[:, 1].round()),
    ],
)
def test_too_few_digits_do_not_pass(topic, text):
    found = verdict("lab", topic, text)
    assert (found["verdict"], found["right"]) == ("too_few_digits", False)
    assert "Too few digits" in run("check", "lab", f"--{topic}={text}").out


def test_whole_numbers_pass_if_they_are_exact(tmp_path):
    square = [(0, 0), (2, 0), (0, 2), (2, 2)]
    rows = "\n".join(f"{x + s},{y + s},{c}" for s, c in ((0, "a"), (4, "b")) for x, y in square)
    (tmp_path / "s.toml").write_text(f"version = 1\n[[part]]\ndata = '''\n{rows}'''")
    assert verdict("s.toml", "direction", "1 1")["verdict"] == "right"


def test_minimum_error_is_not_taken_for_minimum_risk():
    assert "not the minimum-risk answer" in run("check", "cells", ERROR).out
    assert verdict("cells", "decisions", ERROR)["verdict"] == "minimum_error_only"
    assert verdict("cells", "decisions", ERROR, "--rule", "error")["verdict"] == "right"
    assert verdict("cells", "decisions", ERROR, "--rule", "risk")["mistakes"][0] == ["no_loss"]
    assert "loss no. 2" in run("check", "cells", "100010010000110111001101").out


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_the_output_of_decide(name):
    lab.cell_model().save("m.json")
    costs = ("--positive", "abnormal", "--miss", 2, "--false-alarm", 4)
    assert run("decide", "m.json", lab.FOLDER / "cells.csv", *costs, "-o", name).status == 0
    found = [(v["topic"], v["verdict"]) for v in verdicts("cells", name)]
    assert found == [(t, "right") for t in ("decisions", *["posteriors"] * 2, *["risks"] * 2)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_headings_in_a_file_or_on_stdin(tmp_path, monkeypatch, encoding):
    text = f"姓名：张三\n最小错误率决策：{ERROR}\n最小风险决策\n{ERROR}\n错误率：0.0117\n"
    content = (text + "决策边界 = -4.116, -0.418\n").replace("\n", "\r\n").encode(encoding)
    (tmp_path / "a.txt").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in ("a.txt", "-"):
        found = [v["verdict"] for v in verdicts("cells", source)]
        assert found == ["right", "wrong", "right", "right"]


def test_a_whole_class(tmp_path):
    column = "result\n" + "\n".join(RISK)
    files = {"a.csv": column, "b.txt": ERROR, "c.csv": ",".join(TRANSPOSED), "d.txt": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    found = [v["verdict"] for v in verdicts("cells", "?.*")]
    assert found == ["right", "right", "wrong", "unreadable"]
    result = run("check", "cells", *files)
    assert result.status == 1
    for words in ("0 of 4", "unanswered", "1, 13, 22", "transposed"):
        assert words in result.out


def test_refusals():
    assert run("check", "cells").refused("Give an answer")
    assert run("check", "cells", RISK[1:]).refused("24 rows")
    assert run("check", "cells", "absent.txt").refused("absent.txt")
    assert run("check", "cells", RISK, "--part", 2).refused("--part")
    assert run("check", "fisher", "1 2 2 2 1", "--rule", "risk").refused("needs a loss")
    assert run("check", "fisher", "--direction", "nan inf 1").refused("fit nothing")
    assert run("check", "estimated", "--decisions", "[]").refused("no values")


def test_a_table_with_a_title_and_decimal_commas(tmp_path):
    P = posterior()
    rows = (f"{x};{p:.4f}".replace(".", ",") for x, p in zip(X, P[:, 1], strict=True))
    (tmp_path / "a.csv").write_text("\n".join(["Lab 1;", "", "x;posterior_abnormal", *rows]))
    assert run("check", "cells", "--posteriors", "a.csv").status == 0


def test_python_gets_the_same_marks():
    marks = commands.check("cells", decisions=TRANSPOSED, rule="risk", lang="zh")
    (answer,) = marks.answers
    assert (marks.language, answer.right, answer.mistakes[0]) == ("zh", False, ("transposed_loss",))
    assert [d.at for d in answer.differences] == [
        i + 1 for i in range(24) if RISK[i] != TRANSPOSED[i]
    ]
    assert "转置" in answer.diagnosis[0]
    with pytest.raises(InputError, match="'error', 'risk'"):
        commands.check("cells", RISK, rule="rsk")


RIGHT, WRONG, NONE = "right", "wrong", "unanswered"
COMPLETE = f"minimum error decisions: {ERROR}\nminimum risk decisions: {RISK}\n"


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize(
    ("name", "questions", "answers"),
    [
        ("complete", [RIGHT, RIGHT], {"decisions": [RIGHT] * 2}),
        ("half", [RIGHT, NONE], {"decisions": [RIGHT]}),
        (
            "wrong-rates",
            [NONE, RIGHT],
            {"decisions": [RIGHT], "error_rate": [WRONG], "bayes_risk": [WRONG]},
        ),
        ("posteriors", [RIGHT, NONE], {"posteriors": [RIGHT] * 2, "decisions": [RIGHT]}),
        ("risks", [NONE, RIGHT], {"risks": [RIGHT] * 2, "decisions": [RIGHT]}),
        ("counts", [NONE, RIGHT], {"decisions": [RIGHT], "counts": [RIGHT]}),
        ("sentences", [NONE, RIGHT], {"decisions": [RIGHT]}),
    ],
)
def test_the_sheets_of_the_cell_lab(name, questions, answers, lang):
    (found,) = marks("cells", SHEETS / f"{name}.txt", "--lang", lang)["sheets"]
    assert by_question(found) == questions
    assert by_answer(found) == [(topic, v) for topic, each in answers.items() for v in each]
    assert (found["passed"], found["score"]) == (name == "complete", 50 * questions.count(RIGHT))
    assert found["unchecked"] == []


def test_a_rule_excuses_the_other_but_does_not_override_a_heading():
    def marked(name, rule):
        (found,) = marks("cells", SHEETS / f"{name}.txt", "--rule", rule)["sheets"]
        return by_question(found), found["passed"]

    assert marked("complete", "risk") == ([RIGHT, RIGHT], True)
    assert marked("risks", "risk") == marked("posteriors", "error") == ([RIGHT], True)
    assert marked("half", "risk") == ([RIGHT, NONE], False)
    assert marked("wrong-rates", "risk") == ([RIGHT], False)


def test_an_option_is_judged_alone():
    assert marks("cells", "--decisions", SHEETS / "half.txt")["passed"]


@pytest.mark.parametrize(
    ("code", "rule", "right"),
    [
        ("1", "risk", True),
        ("0", "risk", False),
        ("0", "error", True),
        ("1", "error", False),
        ("2", "risk", True),
        ("ω1", "error", True),
        ("ω1", "risk", False),
    ],
)
def test_a_lone_code_has_one_meaning(code, rule, right):
    # P(abnormal | x) = 2/11, so the risks are 12/11 for normal and 9/11 for abnormal.
    assert verdict("likelihoods", "decisions", code, "--rule", rule)["right"] == right


def test_a_sheet_shows_how_it_counts():
    for first in (0, 1):
        text = f"minimum error: {first}\nminimum risk: {first + 1}"
        assert sheet(text, "likelihoods")["passed"]
    assert verdict("likelihoods", "decisions", 1, "--rule", "error")["mistakes"][0] == ["ones"]


def test_the_midpoint_is_named():
    w, _, _, middle = fisher()
    assert f"{middle / np.linalg.norm(w):.4f}" == "-0.7909"
    result = run("check", "fisher", "--boundaries", "-0.7909")
    assert result.status == 0
    assert "midpoint rule" in result.out
    assert "-0.76468" in result.out
    found = verdict(asking("fisher", ["threshold"]), "boundaries", -0.7909)
    assert (found["verdict"], found["threshold"]) == (WRONG, "midpoint")


def test_rates_of_known_densities():
    def rates(cuts):
        inside = np.diff(norm.cdf(np.c_[cuts], (-2, 2), (0.5, 2)), axis=0)[0]
        return np.array([0.9 * (1 - inside[0]), 0.1 * inside[1]])

    error, risk = rates([-4.0128, -0.5205]).sum(), rates([-4.1156, -0.4177]) @ [4, 2]
    study = asking("cells", ["error-rate", "bayes-risk"])
    for text in (
        f"The error rate is {error:.2%}\nexpected loss = {risk:.4f}",
        f"最小错误率：{error:.4f}\n最小风险：{risk:.4f}",
    ):
        assert by_question(sheet(text, study)) == [RIGHT, RIGHT]
    found = sheet(f"错误率为{error + 1e-4:.4f}\nBayes risk: {error:.4f}", study)
    assert by_question(found) == [WRONG, WRONG]


def test_rates_of_a_fitted_model():
    # R's MASS gets one of the 72 rows wrong under leave-one-out.
    assert by_answer(sheet(f"留一法错误率：{1 / 72:.4f}", "fisher")) == [("error_rate", RIGHT)]
    assert by_answer(sheet(f"留一法错误率：{2 / 72:.4f}", "fisher")) == [("error_rate", WRONG)]


def test_the_rate_of_another_density_is_not_taken_for_the_main_one():
    line = f"Leave-one-out, qda, error rate: {2 / 72:.4f}"
    found = sheet(f"w = {fisher()[0]}\ndecisions: 1 2 2 2 1\n{line}", "fisher")
    assert (found["passed"], found["unchecked"]) == (True, [line])


def test_a_heading_ties_values_to_their_class_or_action():
    P = posterior()
    for heading, values in (
        ("pw1_x", P[:, 1]),
        ("正常细胞的后验概率", P[:, 1]),
        ("R1_x", 4 * P[:, 0]),
    ):
        found = sheet(COMPLETE + f"{heading} = {values.round(4).tolist()}")
        assert (found["answers"][-1]["verdict"], found["passed"]) == (WRONG, False)


def test_wrong_counts():
    for line in ("正常细胞18个，异常细胞6个", "18 normal, 6 abnormal"):
        assert by_answer(sheet(f"最小风险决策：{RISK}\n{line}"))[1] == ("counts", WRONG)


def test_two_answers_to_one_question_must_both_be_right():
    assert by_question(sheet(COMPLETE + f"minimum risk: {TRANSPOSED}")) == [RIGHT, WRONG]
    assert by_question(sheet(f"result = {ERROR}\nresult = {ERROR}")) == [RIGHT, NONE]
    assert by_question(sheet(f"result = {ERROR}\nresult = {TRANSPOSED}")) == [RIGHT, WRONG]


def test_titles_name_the_rule():
    text = "=== Minimum error ===\ndecisions: {}\n\n=== Minimum risk ===\ndecisions: {}\nDone."
    assert sheet(text.format(ERROR, RISK))["passed"]
    assert by_question(sheet(text.format(RISK, ERROR))) == [WRONG, WRONG]


def test_unchecked_numbers_are_listed():
    lines = ["mean: 1.5", "likelihood ratio threshold: 18", "Elapsed time 0.25 seconds"]
    found = sheet(COMPLETE + "\n".join(["Name: Li", *lines]))
    assert (found["passed"], found["unchecked"]) == (True, lines)
    assert "not checked:\n  mean: 1.5" in run("check", "cells", "sheet.txt").out


def test_a_table_lined_up_with_spaces():
    rows = (f"{x:8.4f} {p:8.4f} {d}" for x, p, d in zip(X, posterior()[:, 0], BITS, strict=True))
    found = sheet("\n".join(["x P(normal|x) decision", *rows]))
    assert by_answer(found) == [("posteriors", RIGHT), ("decisions", RIGHT)]


def test_sentences_in_english_and_a_denial():
    lines = [f"Cell {i + 1} is {name}." for i, name in enumerate(named("normal", "abnormal"))]
    assert by_question(sheet("\n".join(lines[::-1]))) == [NONE, RIGHT]
    lines[0] = "Cell 1 is not normal."
    assert not sheet(f"minimum error: {ERROR}\n" + "\n".join(lines))["passed"]


def test_a_study_without_questions_asks_the_usual_ones():
    assert by_question(sheet(COMPLETE, asking("cells", None))) == [RIGHT, RIGHT]


def test_questions_that_cannot_be_asked():
    assert run("check", asking("fisher", ["bayes-risk"]), "1 2 2 2 1").refused("'bayes-risk'")
    assert run("check", asking("fisher", ["directon"]), "1 2").refused("Did you mean 'direction'")


def test_a_folder_gives_a_row_and_a_score_for_each_student():
    Path("class/李四").mkdir(parents=True)
    for target, name in (
        ("=1+1", "complete"),
        ("007", "half"),
        ("李四/a", "half"),
        ("李四/b", "risks"),
    ):
        shutil.copy(SHEETS / f"{name}.txt", f"class/{target}.txt")
    Path("class/李四/lab.m").write_text("result = zeros(1, 24);")
    Path("class/李四/data.mat").write_bytes(b"broken")
    Path("class/.DS_Store").write_bytes(b"\0")
    Path("class/photo.png").write_bytes(b"\x89PNG\0\0\0")
    Path("class/x.txt").write_text(COMPLETE + "@SUM(A1) = 3")
    result = run("check", "cells", "class", "-o", "marks.xlsx")
    assert (result.status, "photo" in result.err) == (1, True)
    header, *rows = openpyxl.load_workbook("marks.xlsx").active.rows
    assert [cell.value for cell in header[:3]] == ["Student", "Mark out of 100", "Passes"]
    assert [[cell.value for cell in row[:5]] for row in rows] == [
        ["007", 50, "no", RIGHT, NONE],
        ["=1+1", 100, "yes", RIGHT, RIGHT],
        ["photo", 0, "no", NONE, NONE],
        ["x", 100, "yes", RIGHT, RIGHT],
        ["李四", 100, "yes", RIGHT, RIGHT],
    ]
    assert rows[3][-1].value == "@SUM(A1): 3"
    assert not any(cell.data_type == "f" for row in rows for cell in row)


def test_student_numbers_stay_text():
    Path("class").mkdir()
    for name in ("007", "2021001234567"):
        Path(f"class/{name}.txt").write_text(RISK)
    run("check", "cells", "class", "-o", "marks.xlsx")
    _, *cells = openpyxl.load_workbook("marks.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("007", "s"),
        ("2021001234567", "s"),
    ]


def test_marks_never_replace_or_join_the_answers():
    Path("class").mkdir()
    assert run("check", "cells", "class").refused("empty")
    Path("class/a.csv").write_text(RISK)
    assert run("check", "cells", "class", "-o", "class/a.csv").refused("also an input")
    assert run("check", "cells", "class", "-o", "class/marks.csv").refused("outside")
    assert run("check", "cells", RISK, "-o", "marks.csv").refused("--output")
