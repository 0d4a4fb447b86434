"""Every message is a translated template, and each interface names settings in its own way."""

import ast
import pickle
import re
import string
import tomllib
from collections import Counter
from pathlib import Path

import pytest
from commands import run

import minrisk as mr
from minrisk import language
from minrisk.cli import COMMANDS

PACKAGE = Path(mr.__file__).parent
# Which positional arguments of each call are templates.
CALLS = {"tr": [0], "prose": [0], "Message": [0, 1], "InputError": [0, 1], "NoticeKind": [1, 2]}
HAN = re.compile("[\u4e00-\u9fff]")


def calls():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and (name := getattr(node.func, "id", None)) in CALLS:
                place = f"{file.relative_to(PACKAGE).as_posix()}:{node.lineno}"
                yield place, name, [node.args[i] for i in CALLS[name] if i < len(node.args)]


def templates():
    found = ((place, text) for place, _, texts in calls() for text in texts)
    return {text.value: place for place, text in found if isinstance(text, ast.Constant)}


def marks(template):
    fields = {field for _, field, _, _ in string.Formatter().parse(template) if field}
    return fields, set(re.findall("`[^`]*`", template))


def test_the_chinese_catalogue_matches_the_source():
    # A bare symbol, such as X or {name}, reads the same in every language.
    worded = {t for t in templates() if re.search("[a-z]{2}|[,;:] ", re.sub("{.*?}", "", t))}
    assert worded <= set(language.catalogue("zh")) <= set(templates())


def test_each_template_is_translated_once():
    files = (PACKAGE / "locale" / "zh").glob("*.toml")
    keys = Counter(key for file in files for key in tomllib.loads(file.read_text("utf-8")))
    assert [key for key, count in keys.items() if count > 1] == []


def test_translations_keep_their_fields_and_settings():
    catalogue = language.catalogue("zh")
    assert [key for key, text in catalogue.items() if marks(key) != marks(text)] == []


def test_no_message_is_pieced_together_and_every_error_has_a_fix():
    pieced = (ast.JoinedStr, ast.BinOp, ast.IfExp)
    assert [place for place, _, texts in calls() if any(isinstance(t, pieced) for t in texts)] == []
    assert [at for at, name, texts in calls() if name == "InputError" and len(texts) < 2] == []


def test_only_the_command_line_spells_out_its_options():
    spelt = {t: place for t, place in templates().items() if re.search(r"(^| )--?[a-z]", t)}
    assert [place for place in spelt.values() if not place.startswith("cli/")] == []


def test_a_fix_names_a_keyword_an_option_or_a_key(tmp_path):
    (data := tmp_path / "d.csv").write_text("x,class\n1,F\n2,f\n3,M\n4,M\n5,F\n6,f\n")
    (study := tmp_path / "s.toml").write_text("version = 1\n[[part]]\ndata = 'd.csv'\n")
    with pytest.raises(mr.InputError, match="case='fold'"):
        mr.commands.fit(data)
    assert run("fit", data).refused("--case fold")
    assert run("report", study, "--json").refused("case = 'fold'")
    assert HAN.search(run("fit", data, "--lang", "zh").err)
    assert run("fit", data, locale="zh_CN.UTF-8").refused("--case fold", "错误")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_is_chinese(command):
    text = run(*command, "--help", locale="zh_CN.UTF-8").out
    assert text == run(*command, "--help", "--lang", "zh").out
    assert not re.search(r"Usage|Options|Examples|\bthe\b", text)
    assert HAN.search(text)


@pytest.mark.parametrize("words", [["fti"], ["fit"], ["fit", "--lable", "x"], ["fit", "--label"]])
def test_slips_in_a_command_are_answered_in_chinese(words):
    result = run(*words, locale="zh_CN.UTF-8")
    assert result.status == 2
    assert not re.search(r"[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}", result.err)


def test_python_errors_follow_the_language_and_survive_pickling(monkeypatch):
    with language.using("zh"), pytest.raises(mr.InputError, match=HAN) as caught:
        mr.Gaussian(0)
    assert str(pickle.loads(pickle.dumps(caught.value))) == caught.value.message
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    with pytest.raises(mr.InputError, match=HAN):
        mr.Gaussian(0)


def test_users_text_is_never_read_as_a_template():
    with pytest.raises(mr.InputError, match=re.escape("'`label` {0} {x}'")):
        mr.lab.cell_model().with_priors({"`label` {0} {x}": 1})


def test_the_locale_picks_the_language(monkeypatch):
    for name, expected in [("zh_CN.GBK", "zh"), ("Chinese (Simplified)_China", "zh"), ("C", "en")]:
        monkeypatch.setenv("LC_ALL", name)
        assert language.of_locale() == expected


def test_the_reject_option_is_translated_in_a_rule():
    three = mr.BayesModel({k: mr.Gaussian(mean, var=1) for mean, k in enumerate("abc")})
    for model in (mr.lab.cell_model(), three):
        classes = model.classes
        loss = mr.Loss(decide={a: {k: float(a != k) for k in classes} for a in classes})
        with language.using("zh"):
            text = model.rule(loss.with_reject(0.2)).text
        assert "拒识" in text
        assert "reject" not in text


@pytest.mark.parametrize(
    "command",
    [
        "fit d.csv",
        "evaluate d.csv",
        "evaluate d.csv --density qda,lda",
        "evaluate d.csv --test-share 0.3",
        "report d.csv --rows d.csv -o out.html",
        "report d.csv --rows d.csv --kind decision -o out.html",
    ],
)
def test_a_class_named_reject_keeps_its_name(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"{i % 7 + 3 * (i % 2)},{['accept', 'reject'][i % 2]}\n" for i in range(40))
    Path("d.csv").write_text("".join(["x,class\n", *rows]))
    costs = "--positive reject --miss 9 --false-alarm 1 --lang zh"
    result = run(*command.split(), *costs.split(), *["--density", "qda"] * ("lda" not in command))
    shown = Path("out.html").read_text("utf-8") if "-o" in command.split() else result.out
    assert "reject" in shown
    assert "拒识" not in shown


def test_a_class_named_reject_keeps_its_name_in_figures():
    model = mr.BayesModel({"accept": mr.Gaussian(0, var=1), "reject": mr.Gaussian(2, var=1)})
    with language.using("zh"):
        ax = mr.plots.risks(model, [0.0, 2.0])
    [legend] = filter(None, [ax.get_legend(), *ax.figure.legends])
    entries = [text.get_text() for text in legend.get_texts()]
    assert "R(reject | x)" in entries
    assert "拒识" not in "".join(entries)
