"""What the reports say."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from commands import run as command
from scipy.optimize import brentq
from scipy.stats import norm

from minrisk import commands, language, plots
from minrisk.io.study_file import parse_study
from minrisk.lab import FOLDER
from minrisk.lab.templates import bundled_study
from minrisk.messages import Message
from minrisk.methods.registry import METHODS
from minrisk.methods.student import Predictive
from minrisk.report import analysis, documents, evidence_tables, results, tables, workings
from minrisk.report.blocks import (
    Citation,
    Code,
    Formula,
    Heading,
    Lesson,
    PageBreak,
    Paragraph,
    Picture,
    Table,
    cell_text,
    prose,
    typeset_numbers,
)
from minrisk.report.listing import listing
from minrisk.study.loading import load_study
from minrisk.study.run import run

CELLS = """
gaussians.normal = { mean = -2, var = 0.25 }
gaussians.abnormal = { mean = 2, var = 4 }
priors = { normal = 0.9, abnormal = 0.1 }
rows = "cells.csv"
"""
LABELLED = 'data = "cells-labelled.csv"\n'
EQUAL = 'priors = "equal"\n'


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr("minrisk.report.exhibits.png", lambda ax: b"")
    with language.using("en"):
        yield


@pytest.fixture(scope="module")
def lab():
    with language.using("en"):
        return run(bundled_study("lab"))


def costs(miss, false_alarm):
    return f'loss = {{ positive = "abnormal", miss = {miss}, false_alarm = {false_alarm} }}\n'


def diagnosed(result):
    return replace(result, study=replace(result.study, diagnostics=True))


def solved(text, kind="lab", folder=FOLDER):
    keys = parse_study(f"version = 1\n[[part]]\n{text}", "study")
    return run(replace(load_study(keys, folder.joinpath, "study"), kind=kind))


def said(result):
    with typeset_numbers():
        return " ".join(p.text for p in analysis.analysis(result.parts[0]))


def printed(part):
    shown = []
    exec(listing(part), {"print": lambda *values: shown.extend(values)})
    return shown


def test_the_listings_reproduce_the_lab(lab, monkeypatch):
    monkeypatch.chdir(FOLDER)
    cells, estimated, likelihoods, fisher = map(printed, lab.parts)
    posterior, by_error, _, by_risk, regions, risk = cells
    assert posterior[0, 1] == pytest.approx(0.45449377)
    assert "".join(str(int(d == "abnormal")) for d in by_error) == "000000000000010111000101"
    assert "".join(str(int(d == "abnormal")) for d in by_risk) == "000000000000010111000001"
    assert regions[1][:2] == pytest.approx((-4.115630261, -0.4177030720))
    assert risk == pytest.approx(0.02528625326)
    assert estimated[0][-1][0] == pytest.approx(0.088166, abs=1e-6)
    assert np.ravel(likelihoods[2]) == pytest.approx([12 / 11, 9 / 11])
    assert "".join(map(str, fisher[1])) == "12221"
    assert fisher[2] == pytest.approx([-0.36118144, 0.90707259, -0.21625744])
    assert fisher[3:5] == pytest.approx([0.32315664, -0.76468412])


def test_a_listing_runs_without_priors(monkeypatch):
    monkeypatch.chdir(FOLDER)
    *_, held = printed(solved('data = "fisher-train.csv"\ndensity = "qda"').parts[0])
    assert held.error == pytest.approx(2 / 72)


def test_the_cells_are_drawn_from_minus_five_to_five(lab):
    assert {ax.get_xlim() for ax in results.model_drawings(lab.parts[0]).values()} == {(-5, 5)}


def test_a_class_keeps_its_colour_across_parts(lab, monkeypatch):
    seen = []

    def record(ax):
        if legend := ax.get_legend():
            rows = zip(legend.get_texts(), legend.legend_handles, strict=True)
            seen.extend(h.get_color() for text, h in rows if text.get_text() == "P(normal | x)")

    monkeypatch.setattr("minrisk.report.exhibits.png", record)
    documents.compose(replace(lab, parts=lab.parts[:2]))
    assert len(seen) == 2
    assert seen[0] == seen[1]


def test_sections_that_do_not_apply_are_left_out():
    def headings(text):
        return {b.text for b in documents.compose(solved(text)).blocks if isinstance(b, Heading)}

    plain = headings(CELLS)
    assert {
        "Aims",
        "Appendix: code",
        "Minimum-error decisions",
        "Discussion",
        "Conclusions",
    } <= plain
    assert not [h for h in plain if "Fisher" in h]
    assert headings(LABELLED + costs(6, 1)) - plain == {"Minimum-risk decisions", "Validation"}


@pytest.mark.parametrize(
    ("loss", "favoured", "abnormal", "flips", "risk"),
    [((2, 4), "normal", 5, 1, "0.02529"), ((6, 1), "abnormal", 11, 5, "0.05478")],
)
def test_the_analysis_follows_the_numbers(loss, favoured, abnormal, flips, risk):
    text = said(solved(CELLS + costs(*loss)))
    assert "18 as normal, 6 as abnormal" in text
    assert f"Misjudging {favoured} costs more" in text
    assert f"{24 - abnormal} as normal, {abnormal} as abnormal" in text
    assert f"on {flips} of the 24 samples" in text
    assert f" to {risk}." in text
    assert "abnormal has the larger one" in text


def test_weighting_by_priors_is_explained_only_where_it_happens():
    assert "weighted by its prior" not in said(solved(LABELLED))
    text = said(solved(LABELLED + "priors = { normal = 0.9, abnormal = 0.1 }"))
    assert "weighted by its prior" in text


def test_an_overfitted_model_is_not_taken_at_its_word(tmp_path):
    noise = np.random.default_rng(0).normal(size=(50, 20)).round(3)
    lines = (",".join(map(str, [*row, "ab"[i % 2]])) for i, row in enumerate(noise))
    (tmp_path / "noise.csv").write_text("\n".join(lines))
    text = said(solved('data = "noise.csv"\ndensity = "qda"', folder=tmp_path))
    assert "the densities fit poorly" in text
    assert "If the prior" not in text


def test_right_decisions_lie_on_the_diagonal():
    rule = solved(LABELLED + costs(6, 1)).parts[0].minimum_risk
    loss = tables.loss_table(rule.loss)
    assert loss.header[1:] == ["abnormal", "normal"]
    assert loss.rows == [["abnormal", 0, 1], ["normal", 6, 0]]
    counts = evidence_tables.confusion_table(rule.held_out)
    assert counts.header[1:] == [row[0] for row in counts.rows]
    assert counts.rows[0][1] > counts.rows[0][2]


def test_actions_that_name_no_class_have_costs_but_no_error_rate():
    actions = "loss.decide.pass = { normal = 0, abnormal = 5 }\nloss.decide.scrap = 1\n"
    blocks = documents.compose(solved(LABELLED + actions)).blocks
    shown = {block.caption: block for block in blocks if isinstance(block, Table)}
    assert [row[0] for row in shown["Performance (leave-one-out)"].rows] == ["Mean loss"]
    assert "Held-out error rate" not in shown["The two rules compared"].header
    assert not shown["Confusion table (leave-one-out)"].note


def labelled_cells():
    table = np.genfromtxt(FOLDER / "cells-labelled.csv", str, delimiter=",", skip_header=1)
    return table[:, 0].astype(float), table[:, 1] == "abnormal"


def log_ratio(at, x, abnormal):
    first, second = (norm(v.mean(), v.std(ddof=1)) for v in (x[abnormal], x[~abnormal]))
    return first.logpdf(at) - second.logpdf(at)


def test_the_training_error_is_that_of_the_rule_in_the_table():
    x, abnormal = labelled_cells()
    wrong = (log_ratio(x, x, abnormal) > math.log(26 / (9 * 200))) != abnormal
    part = solved(LABELLED + costs(200, 1)).parts[0]
    assert wrong.sum() > part.minimum_error.held_out.training_errors
    assert part.minimum_risk.held_out.training_error == pytest.approx(wrong.mean())


@pytest.mark.parametrize("missed", [1, 15, 40])
def test_the_advice_matches_brute_force(missed):
    x, abnormal = labelled_cells()
    held = np.array(
        [log_ratio(v, np.delete(x, i), np.delete(abnormal, i)) for i, v in enumerate(x)]
    )

    def cost(odds, miss):
        alarm = held > -math.log(odds)
        return 0.1 * miss * (~alarm[abnormal]).mean() + 0.9 * alarm[~abnormal].mean()

    def holds(factor):
        miss = missed * factor
        return min(cost(miss / 9, miss), 0.1 * miss, 0.9) >= 0.9 * cost(missed / 9, miss)

    def reach(sign):
        steps = next((i for i in range(56) if not holds(2 ** (sign * (i + 1) / 8))), 56)
        return 2 ** (sign * steps / 8)

    study = LABELLED + costs(missed, 1) + "priors = { normal = 0.9, abnormal = 0.1 }"
    advice = solved(study, "decision").parts[0].advice
    assert advice.cost == pytest.approx(cost(missed / 9, missed))
    assert advice.minimum_error_cost == pytest.approx(cost(1 / 9, missed))
    assert advice.always == pytest.approx({"normal": 0.1 * missed, "abnormal": 0.9})
    (moved,) = (r for r in advice.ranges if r.class_ == "abnormal")
    factors = np.array([reach(-1), reach(1)])
    assert moved.cost_factor_range == pytest.approx(factors)
    assert moved.prior_range == pytest.approx(factors / (factors + 9))


@typeset_numbers()
def words(blocks):
    """All the text of some blocks."""
    cells = (cell for b in blocks if isinstance(b, Table) for row in b.texts() for cell in row)
    return " ".join([*(b.text for b in blocks if isinstance(b, Paragraph | Heading)), *cells])


def first_page(result):
    blocks = documents.compose(result).blocks
    return words(blocks[1 : blocks.index(Heading("Appendix: data and costs"))])


def test_a_decision_report_opens_with_the_recommendation():
    text = first_page(solved(CELLS + costs(6, 1) + "volume = 50000\ncurrency = 'EUR'", "decision"))
    ends = [-3.713519399, -0.8198139347]
    missed, passed = (np.ptp(density.cdf(ends)) for density in (norm(2, 2), norm(-2, 0.5)))
    saving = 0.6 - (0.6 * missed + 0.9 * (1 - passed))
    flagged = 0.1 * (1 - missed) + 0.9 * (1 - passed)
    assert text.startswith("Adopt the rule. Against always deciding normal")
    assert f"{saving:.3g} EUR per item, or {50000 * saving:,.0f} EUR per 50,000 items" in text
    assert "Decide abnormal when the probability of abnormal is above 14.3%" in text
    assert f"marks about {50000 * flagged:,.0f} " in text
    assert (
        f"5,000 that are really abnormal, it still decides normal for {5000 * missed:.0f}" in text
    )
    assert "none from real items" in text
    assert re.search(r"Date: \d{4}-\d\d-\d\d\s+Approved by: _+", text)


def write_rows(path, X, abnormal, **more):
    columns = {f"x{j + 1}": column for j, column in enumerate(np.transpose(X))}
    label = np.where(abnormal, "abnormal", "normal")
    pl.DataFrame(columns | more | {"label": label}).write_csv(path)
    return f'data = "{path.name}"\nlabel = "label"\n'


def test_a_test_is_the_headline_even_when_it_shows_no_saving(tmp_path):
    abnormal, noise = np.arange(100) < 30, np.random.default_rng(0).normal(size=(2, 100, 1))
    data = write_rows(tmp_path / "d.csv", noise[0] + 20 * abnormal[:, None], abnormal)
    write_rows(tmp_path / "t.csv", noise[1], abnormal)
    text = first_page(solved(data + 'test = "t.csv"\n' + costs(5, 1), "decision", tmp_path))
    assert text.startswith("No saving: do not adopt the rule. Always deciding abnormal")
    assert "Cost of always deciding abnormal 0.7 700 Cost with the rule 1.5 1,500" in text
    assert "a test on 100 items" in text
    assert "Workload" not in text


def test_a_test_of_one_class_is_not_weighted_by_priors(tmp_path):
    abnormal, noise = np.arange(40) < 20, np.random.default_rng(0).normal(size=(2, 40, 1))
    data = write_rows(tmp_path / "d.csv", noise[0] + 20 * abnormal[:, None], abnormal)
    write_rows(tmp_path / "t.csv", noise[1], np.ones(40, bool))
    (part,) = solved(f'{data}test = "t.csv"\n{EQUAL}{costs(5, 1)}', "decision", tmp_path).parts
    assert part.leading_advice.cost == 5


def test_a_rule_that_its_own_table_shows_to_be_dearer_is_not_recommended(tmp_path):
    abnormal, noise = np.arange(200) < 100, np.random.default_rng(0).normal(size=(200, 1))
    data = write_rows(tmp_path / "d.csv", noise + 2 * abnormal[:, None], abnormal)
    # Half of the normal test rows lie between the two rules' thresholds.
    x = np.repeat([3, 0.5, -1], [100, 50, 50]) + noise[::-1, 0] / 100
    write_rows(tmp_path / "t.csv", x[:, None], abnormal)
    text = first_page(solved(data + 'test = "t.csv"\n' + costs(9, 1), "decision", tmp_path))
    assert text.startswith("Test on more items before you adopt the rule")
    assert "at 0 per item against 0.25." in text


def test_picking_the_best_of_many_finds_no_saving_in_noise(tmp_path):
    random, best, reported = np.random.default_rng(0), [], []
    for _ in range(12):
        data = write_rows(tmp_path / "d.csv", random.normal(size=(60, 20)), np.arange(60) % 2)
        study = f"{data}{EQUAL}{costs(1, 1)}subsets = {[[j + 1] for j in range(20)]}"
        (part,) = solved(study, "decision", tmp_path).parts
        best.append(min(candidate.mean_loss for candidate in part.comparison))
        reported.append(part.advice.cost)
        assert part.evidence.mean_loss == pytest.approx(part.advice.cost)
    assert np.mean(best) < 0.41
    assert np.mean(reported) == pytest.approx(0.5, abs=0.06)


def test_the_curve_marks_the_threshold_that_is_recommended(monkeypatch):
    marked, draw = [], plots.roc
    monkeypatch.setattr(plots, "roc", lambda c, p, ax: marked.append(p) or draw(c, p, ax=ax))
    documents.compose(solved(LABELLED + EQUAL + costs(6, 1), "decision"))
    x, abnormal = labelled_cells()
    held = [log_ratio(v, np.delete(x, i), np.delete(abnormal, i)) for i, v in enumerate(x)]
    alarm, (point,) = np.array(held) > -math.log(6), marked
    expected = (-math.log(6), alarm[abnormal].mean(), alarm[~abnormal].mean())
    assert (point.threshold, point.tpr, point.fpr) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("keys", "columns"),
    [
        ('density = "logistic"\ngroup = "lot"', 2),
        ('density = "boosted"\ntime = "lot"', 3),
        ('density = "scores"\nignore = "lot"', 1),
        ('density = "auto"\nignore = "lot"', 1),
        ('options.transform = "normal"\ngroup = "lot"', 2),
        ('options = { calibrate = true, shrinkage = 0.1 }\ntime = "lot"', 1),
    ],
)
def test_a_model_without_densities_claims_none(keys, columns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    abnormal = random.random(200) < 0.3
    X = np.exp(2 * random.normal(size=(200, columns)) + 3 * abnormal[:, None])
    data = write_rows(tmp_path / "d.csv", X, abnormal, lot=np.arange(200) // 4)
    result = solved(f'{data}rows = "d.csv"\n{costs(5, 1)}{keys}', folder=tmp_path)
    (part,) = result.parts
    posterior, *_, held = printed(part)
    assert posterior == pytest.approx(np.array([row.posterior for row in part.rows.listed]))
    assert held.confusion.tolist() == part.evidence.confusion.tolist()
    for kind in ("lab", "decision"):
        study = replace(result, study=replace(result.study, kind=kind))
        blocks = documents.compose(diagnosed(study)).blocks
        pictures = {block.name for block in blocks if isinstance(block, Picture)}
        assert pictures & {"reliability", "densities", "qq"} == {"reliability"}
        assert not re.search("Bayes risk|densities are|Written out|mixture", words(blocks))
        with language.using("zh"):
            assert not re.search(
                r"\b(the|of|is)\b", words(documents.compose(diagnosed(study)).blocks)
            )


def test_the_listing_fits_the_subset_that_won(monkeypatch):
    monkeypatch.chdir(FOLDER)
    study = 'data = "fisher-train.csv"\nsubsets = [[3], [1, 2]]\nrows = "fisher-query.csv"'
    (part,) = solved(study, "decision").parts
    assert part.model.features == ["x1", "x2"]
    assert printed(part)[0] == pytest.approx(np.array([row.posterior for row in part.rows.listed]))


def test_no_density_is_recommended_unmeasured(tmp_path):
    abnormal, noise = np.arange(300) < 100, np.random.default_rng(0).normal(size=(300, 2))
    data = write_rows(tmp_path / "d.csv", np.exp(noise + abnormal[:, None]), abnormal)
    text = said(solved(data, folder=tmp_path))
    assert "clearly not Gaussian: abnormal, normal" in text
    assert "mixture" not in text


def test_chinese_has_a_space_only_beside_latin_and_digits():
    with language.using("zh"):
        texts = [prose("{count} as {action}", count=2, action=a).text for a in ("A类", "异常")]
        positive = "With {positive} as the positive class, the AUC is {auc}."
        assert prose(positive, positive="异常", auc=1).text.startswith("以异常为正类")
    assert texts == ["2 个判为 A类", "2 个判为异常"]


def test_a_long_formula_breaks_between_terms_only():
    line = "g = " + " + ".join([r"1.23456\,\text{a + b \} - c}"] * 9)
    pieces = [block.latex for block in workings.rule_blocks([line])]
    assert len(pieces) > 1
    assert "".join(pieces) == line
    assert all(piece.endswith("c}") for piece in pieces)


def test_many_rows_go_beside_the_report(tmp_path, monkeypatch):
    documents_seen = []
    monkeypatch.setattr("minrisk.report.write.render", lambda d, _: documents_seen.append(d) or b"")
    np.savetxt(tmp_path / "x.csv", np.linspace(-5, 5, 5000), "%.5f")
    study = tmp_path / "s.toml"
    study.write_text("version = 1\n[[part]]\n" + CELLS.replace("cells.csv", "x.csv"))
    assert command("report", study, "-o", tmp_path / "r.html").status == 0
    assert max(len(b.rows) for b in documents_seen[0].blocks if isinstance(b, Table)) == 40
    full = (tmp_path / "r-decisions.csv").read_text("utf-8-sig")
    x = np.linspace(-5, 5, 5000)
    assert len(full.splitlines()) == 5001
    assert len(re.findall(",normal,", full)) == ((x > -4.012801793) & (x < -0.5205315407)).sum()


@pytest.mark.parametrize("place", range(3))
def test_the_share_of_rejects_is_right_wherever_reject_stands(place):
    x, abnormal = labelled_cells()
    held = [log_ratio(v, np.delete(x, i), np.delete(abnormal, i)) for i, v in enumerate(x)]
    rows = ["normal = { normal = 0, abnormal = 1 }", "abnormal = { normal = 1, abnormal = 0 }"]
    rows.insert(place, "reject = 0.1")
    text = said(solved(LABELLED + "".join(f"loss.decide.{row}\n" for row in rows) + EQUAL))
    rejected = np.abs(held) < math.log(9)
    share = (rejected[abnormal].mean() + rejected[~abnormal].mean()) / 2
    assert f"It rejects {100 * share:.3g}%" in text


def test_the_minimax_sentence_bounds_the_loss_that_was_given():
    known = "gaussians.normal = { mean = 0, var = 1 }\ngaussians.abnormal = { mean = 2, var = 1 }\n"
    known += "minimax = true\n"
    cut = brentq(lambda t: norm.sf(t) - 6 * norm.cdf(t - 2), -3, 3)
    assert f"the error rate at or below {100 * norm.sf(1):.3g}% " in said(solved(known))
    assert f"the mean loss at or below {norm.sf(cut):.4g} " in said(solved(known + costs(6, 1)))


def test_training_rows_are_never_called_a_test():
    result = solved(LABELLED + 'test = "cells-labelled.csv"\n' + costs(6, 1))
    blocks = documents.compose(result).blocks
    shown = [b for b in blocks if isinstance(b, Table)]
    text = " ".join(b.text for b in blocks if isinstance(b, Paragraph))
    text += " ".join(" ".join([b.caption, *b.header, b.note]) for b in shown)
    assert "About 100% of them are training rows." in text
    assert "about 100% are training rows" in text
    assert not re.search("test set|Test errors", text)


def test_an_error_rate_is_not_shown_as_a_mean_loss():
    def measures(text):
        table = evidence_tables.measure_table(solved(text).parts[0].rule.held_out)
        return {row[0] for row in table.rows}

    assert measures(LABELLED + costs(6, 1)) - measures(LABELLED) == {"Mean loss"}


def test_a_new_method_brings_its_own_words(monkeypatch):
    class Novel(Predictive):
        name, title = "novel", Message("novel densities")
        principle = (Message("It weighs $x$ anew:"), "w(x) = 1")

    monkeypatch.setitem(METHODS, "novel", Novel)
    monkeypatch.setattr("minrisk.methods.registry.DENSITIES", ["novel"])
    blocks = documents.compose(solved(LABELLED + 'density = "novel"')).blocks
    at = blocks.index(Paragraph(("It weighs ", Formula("x"), " anew:")))
    assert blocks[at + 1] == Formula("w(x) = 1")
    assert any("uses novel densities." in b.text for b in blocks if isinstance(b, Paragraph))


def test_a_listing_lets_the_loss_choose_as_the_study_did(monkeypatch):
    monkeypatch.chdir(FOLDER)
    (part,) = solved(LABELLED + 'density = "auto"\nrows = "cells.csv"\n' + costs(40, 1)).parts
    posterior, by_error, _, by_risk, *_, held = printed(part)
    assert posterior == pytest.approx(np.array([row.posterior for row in part.rows.listed]))
    assert list(by_error) == [row.minimum_error for row in part.rows.listed]
    assert list(by_risk) == [row.minimum_risk for row in part.rows.listed]
    assert held.mean_loss == pytest.approx(part.rule.held_out.mean_loss)


@pytest.fixture
def reported(tmp_path, monkeypatch):
    """Runs the command on a study's text, and gives the blocks that it would have written."""
    seen = []
    monkeypatch.setattr("minrisk.report.write.render", lambda d, _: seen.append(d) or b"")
    commands.init("lab", output=tmp_path / "lab.toml")

    def report(text, *options):
        (study := tmp_path / "s.toml").write_text(text, "utf-8")
        done = command("report", study, "-o", tmp_path / "r.html", *options)
        assert done.status == 0, done.err
        return seen[-1].blocks

    return report


@pytest.mark.parametrize("kind", ["lab", "decision"])
def test_every_table_and_figure_follows_the_sentence_that_cites_it(lab, kind):
    result = replace(lab, study=replace(lab.study, kind=kind))
    blocks = documents.compose(diagnosed(result)).blocks
    blocks = blocks[blocks.index(PageBreak()) :] if kind == "decision" else blocks
    for before, block in pairwise(blocks):
        cites = isinstance(before, Paragraph) and Citation() in before.spans
        assert cites == isinstance(block, Table | Picture), (before, block)
    lessons = [s for b in blocks if isinstance(b, Paragraph) for s in b.spans]
    assert set(Counter(s for s in lessons if isinstance(s, Lesson)).values()) == {1}


def test_the_demo_explains_itself_and_repeats_no_sentence():
    blocks = documents.compose(run(bundled_study("course"))).blocks
    paragraphs = [p for b in blocks for p in getattr(b, "items", [b]) if isinstance(p, Paragraph)]
    text = " ".join(p.text for p in paragraphs)
    sentences = [re.sub(r"-?[\d.]*\d|(ab)?normal", "", s) for s in text.split(". ")]
    assert [s for s, count in Counter(sentences).items() if count > 1] == []
    normal, abnormal = 0.9 * norm.pdf(-3.9934, -2, 0.5), 0.1 * norm.pdf(-3.9934, 2, 2)
    assert f"-3.9934, is only barely normal (posterior {normal / (normal + abnormal):.4f})" in text
    assert "4.0 standard deviations from the mean of normal, and 3.0 from" in text
    assert "the square roots of the variances, are 0.5, 2." in text
    assert "abnormal for normal (a miss) costs 2" in text
    assert not re.search(r"\de-\d|\.\d{6}|Mardia|ROC", words(blocks))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_like_parts_repeat_no_sentence(lang):
    same = LABELLED + 'rows = "cells.csv"\nworking = true\n' + costs(6, 1)
    parts = (f"title = '{name}'\ndensity = '{name}'\n{same}\n" for name in ("qda", "lda", "naive"))
    with language.using(lang):
        blocks = documents.compose(solved("[[part]]\n".join(parts))).blocks
    paragraphs = [p for b in blocks for p in getattr(b, "items", [b]) if isinstance(p, Paragraph)]
    sentences = [s for p in paragraphs for s in re.split(r"\.(?: |$)|。", p.text) if s]
    assert [s for s, count in Counter(sentences).items() if count > 1] == []
    exhibits = [b for b in blocks if hasattr(b, "caption")]
    assert sum(p.text.count("#") for p in paragraphs) == len(exhibits)


def test_explanations_come_only_where_they_apply():
    known = "gaussians.a = { mean = -1, var = 1 }\ngaussians.b = { mean = 1, var = 1 }\n"
    text = words(documents.compose(solved(known)).blocks)
    assert not re.search("two boundaries|0-1 loss|singular|Fisher|Leave-one-out|false alarm", text)


def test_diagnostics_come_on_request(reported):
    study = "version = 1\n[[part]]\n" + LABELLED
    plain, full = reported(study), reported(study, "--diagnostics")
    names = [{b.name for b in blocks if isinstance(b, Picture)} for blocks in (plain, full)]
    assert names[1] - names[0] == {"reliability", "roc", "qq", "prior-risk"}
    assert "Mardia" not in words(plain)
    assert "the chance that a Gaussian sample departs as far" in words(full)


def test_the_first_class_is_the_same_in_every_part(reported, tmp_path):
    blocks = reported((tmp_path / "lab.toml").read_text("utf-8"))
    assert set(re.findall(r"ω₁ = (\w+)", words(blocks))) == {"normal", "class"}
    assert "changes at x = -53.5374, 0.7533." in words(blocks)
    ratios = {
        b.latex for b in blocks if isinstance(b, Formula) and b.latex.startswith("l(x) = \\d")
    }
    assert len(ratios) == 1


@pytest.mark.parametrize(
    ("key", "options", "listed"),
    [
        ("", [], "python"),
        ('code = "matlab"', [], "matlab"),
        ('code = "python"', ["--code", "matlab"], "matlab"),
    ],
)
def test_the_report_lists_a_standalone_program(reported, key, options, listed):
    blocks = reported(f"version = 1\n{key}\n[[part]]\n{CELLS}", *options)
    (code,) = (block for block in blocks if isinstance(block, Code))
    assert code.language == listed
    assert ("\ndef " in code.text) == (listed == "python")
    assert "import minrisk" not in code.text


def test_a_model_that_no_program_covers_lists_library_calls(reported):
    blocks = reported(f'version = 1\n[[part]]\n{LABELLED}density = "boosted"', "--code", "matlab")
    assert (blocks[-1].language, blocks[-1].text[:14]) == ("python", "import minrisk")


def test_an_exact_rate_beside_a_held_out_one_is_explained():
    assert "takes the estimates as the truth" in said(solved(LABELLED))
    assert "takes the estimates as the truth" not in said(solved(CELLS))


def test_a_rate_that_does_not_move_is_not_said_to():
    text = said(solved(CELLS + costs(3, 3)))
    assert "the error rate stays at 1.17%" in text


def test_text_columns_are_not_called_gaussian(tmp_path):
    rows = "".join(f"{'uv'[i % 3 > 0]},{'pq'[i % 5 > 1]},{'ab'[i % 2]}\n" for i in range(30))
    (tmp_path / "d.csv").write_text("sky,wind,class\n" + rows)
    blocks = documents.compose(solved('data = "d.csv"', folder=tmp_path)).blocks
    assert "discrete naive Bayes" in words(blocks)
    assert not re.search("normal|Gaussian", words(blocks))


def test_rounding_error_is_shown_as_zero(tmp_path):
    X = np.random.default_rng(0).normal(3, 1, size=(20, 2))
    data = write_rows(tmp_path / "d.csv", np.r_[X, -X[::-1]], np.arange(40) < 20)
    (part,) = solved(data + 'density = "fisher"', folder=tmp_path).parts
    table = tables.threshold_table(part.fisher, part.fisher.offsets)
    assert {cell for row in table.texts() for cell in row[1:]} == {"0"}


def test_a_document_sets_numbers_as_a_book_does():
    with typeset_numbers():
        shown = list(map(cell_text, [1 / 90, -3.9847, 23.010902, 1234567.8, 8.3e-20]))
    assert shown == ["0.01111", "-3.9847", "23.0109", "1234568", "8.3\u00a0×\u00a010⁻²⁰"]
