import inspect
import io
import itertools
import os
import re
import tomllib
import zipfile
from concurrent.futures import CancelledError
from http.client import HTTPConnection
from urllib.parse import urlsplit

import docx
import exported
import numpy as np
import problems
import pytest
from browsing import CHROMIUM, TIMEOUT, browser, opened, served
from commands import run
from playwright.sync_api import expect
from scipy.stats import norm

import minrisk as mr
from minrisk import lab, language
from minrisk.explore.charts import figures
from minrisk.explore.downloads import study_archive
from minrisk.explore.given import Given
from minrisk.explore.naming import control_titles, page_text
from minrisk.explore.opening import opened as state_of
from minrisk.explore.page import Visit
from minrisk.explore.results import legible
from minrisk.explore.state import State
from minrisk.io.tables.labelled import selection_of
from minrisk.messages import Message

expect.set_options(timeout=TIMEOUT)

RANDOM = np.random.default_rng(4)
Y = np.repeat(["男", "女"], [40, 30])
X = (
    RANDOM.normal(size=(70, 2)) * [6, 8] + np.where(Y[:, None] == "男", [174, 66], [163, 54])
).round(1)
ROWS = "编号,身高,体重,性别\n" + "".join(
    f"{i},{a},{b},{c}\n" for i, ((a, b), c) in enumerate(zip(X, Y, strict=True), 1)
)
CASES = b"x,class\n1,F\n2,f\n3,M\n4,M\n5,F\n6,f\n"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    (folder / "secret.csv").write_text("x\n12.345\n")
    with served(folder) as url:
        yield url


@pytest.fixture(scope="module")
def chromium():
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("no Chromium on this machine")
    with browser() as instance:
        yield instance


@pytest.fixture
def page(chromium, address):
    page, errors = opened(chromium, address), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    loaded = page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")
    page.close()
    assert errors == []
    assert [url for url in loaded if not url.startswith((address, "blob:", "data:"))] == []


def part(page, name):
    return page.locator(f"[data-name={name}]")


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def enter(box, text):
    box.fill(text)
    box.blur()


def choose(page, title, *entries):
    page.get_by_role("combobox", name=title, exact=True).click()
    for entry in entries:
        page.get_by_role("option", name=entry, exact=True).click()
    page.keyboard.press("Escape")


def alert(page, text):
    return page.get_by_role("alert").filter(has_text=text)


def chart(page, name, expression):
    drawn = part(page, name).locator(".nicegui-echart")
    return drawn.evaluate(f"element => (chart => {expression})(getElement(element).chart)")


def click_corner(page, index):
    """Click a point of the ROC curve, and give its two rates."""
    point = chart(page, "roc", f"chart.getOption().series[1].data[{index}]")
    x, y = chart(page, "roc", f"chart.convertToPixel({{seriesIndex: 1}}, {point})")
    part(page, "roc").locator(".nicegui-echart").click(position={"x": x, "y": y})
    return point


def parts_file(seed=4, **counts):
    X, y = problems.draw(seed, **counts)
    return X.assign(kind=y, shift=np.arange(len(y)) % 2).to_csv(index=False).encode()


def plain_file(X, y):
    return X.assign(kind=y).to_csv(index=False).encode()


def start_download(page, title):
    expect(menu := page.locator(".q-menu")).to_have_count(0)
    page.get_by_role("button", name="Download").click()
    menu.get_by_text(title, exact=True).click()


def download(page, title, folder):
    with page.expect_download() as started:
        start_download(page, title)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def unpacked(archive, folder):
    zipfile.ZipFile(archive).extractall(folder / "unpacked")
    return folder / "unpacked" / "study.toml"


def test_the_labs_losses_flip_one_cell(page):
    miss, alarm = (
        field(page, f"Cost of deciding {a} on {b}")
        for a, b in [("normal", "abnormal"), ("abnormal", "normal")]
    )
    enter(miss, "1")
    enter(alarm, "1")
    expect(part(page, "risk")).to_contain_text("0.0116612")
    expect(part(page, "flips")).to_contain_text("0 / 24")
    enter(miss, "2")
    enter(alarm, "4")
    expect(part(page, "risk")).to_contain_text("0.0252863")
    marked = part(page, "rows").locator("tr.bg-amber-2")
    expect(marked).to_have_count(1)
    expect(marked).to_contain_text("-0.4221")


def test_sliders_work_by_keyboard(page):
    page.get_by_role("slider", name="P(normal)").locator("[tabindex='0']").or_(
        page.get_by_role("slider", name="P(normal)").and_(page.locator("[tabindex='0']"))
    ).press("ArrowLeft")
    expect(field(page, "P(abnormal)")).to_have_value("0.11")
    expect(part(page, "rule")).to_contain_text(f"{0.11 * 2 / (0.89 * 4):.6g}")


def test_picking_a_roc_point_sets_the_loss(page):
    fpr, _ = click_corner(page, 6)
    miss = field(page, "Missing abnormal")
    expect(miss).not_to_have_value("2")
    cost = float(miss.input_value())
    loss = mr.Loss.binary(positive="abnormal", negative="normal", miss=cost, false_alarm=4)
    assert mr.lab.cell_model().bayes_risk(loss).confusion[0, 1] == pytest.approx(fpr, abs=1e-4)
    page.get_by_role("button", name="Fewer misses").click()
    expect(miss).not_to_have_value(f"{cost:g}")
    assert float(miss.input_value()) > cost


def test_a_gbk_file_and_its_downloads(page, tmp_path):
    upload(page, "身高 体重.csv", ROWS.encode("gbk"))
    expect(part(page, "understood")).to_contain_text("女 30, 男 40")
    expect(part(page, "understood")).to_contain_text("do not clearly beat the Gaussian model")
    choose(page, "Density", "qda")
    expect(part(page, "understood")).not_to_contain_text("Held-out rows")
    enter(field(page, "P(女)"), "0.3")
    enter(field(page, "Missing 女"), "5")
    priors = {"女": 0.3, "男": 0.7}
    loss = mr.Loss.binary(positive="女", negative="男", miss=5, false_alarm=1)
    cost = mr.leave_one_out(X, Y, priors=priors).evaluate(loss, priors=priors).mean_loss
    expect(part(page, "risk")).to_contain_text(f"{cost:.6g}")
    fixed = min(0.3 * 5, 0.7 * 1)
    expect(part(page, "risk")).to_contain_text(f"always 女: {fixed:g}")
    expect(part(page, "saving")).to_contain_text(f"{fixed - cost:.3g}95%: [")
    expect(part(page, "reliability")).to_contain_text("No group")
    study = unpacked(download(page, "Study with its data", tmp_path), tmp_path)
    [solved] = run("report", study, "--json").json["parts"]
    assert solved["minimum_risk"]["held_out"]["mean_loss"] == pytest.approx(cost)
    decided = mr.fit(X, Y, priors=priors).decide(X, loss).tolist()
    assert mr.load(download(page, "Model", tmp_path)).decide(X).tolist() == decided
    assert (
        mr.io.read_table(download(page, "Decisions", tmp_path)).frame["decision"].to_list()
        == decided
    )
    report = docx.Document(download(page, "Report (Word)", tmp_path))
    assert any("身高" in paragraph.text for paragraph in report.paragraphs)
    assert "身高" in download(page, "Report (HTML)", tmp_path).read_text("utf-8")


def test_the_labs_downloads_reproduce_the_page(page, tmp_path):
    [solved] = run("report", download(page, "Study file", tmp_path), "--json").json["parts"]
    assert solved["minimum_risk"]["exact"]["risk"] == pytest.approx(0.02528625326)
    decisions = mr.io.read_table(download(page, "Decisions", tmp_path)).frame["decision"]
    assert "".join(str(int(d == "abnormal")) for d in decisions) == "000000000000010111000001"


def test_bad_input_is_explained_and_the_settings_stay(page):
    enter(field(page, "Missing abnormal"), "6")
    enter(field(page, "False alarm"), "1")
    expect(part(page, "risk")).to_contain_text("0.0547762")
    upload(page, "typo.csv", b"x,class\n1,a\n6o.5,a\n3,b\n4,b\n")
    expect(page.get_by_role("alert").filter(has_text="6o.5")).to_be_visible()
    enter(field(page, "Variance of normal"), "-1")
    expect(page.get_by_role("alert").filter(has_text="above 0")).to_be_visible()
    expect(part(page, "risk")).to_contain_text("0.0547762")


def test_a_path_typed_into_the_page_is_not_read(page):
    enter(page.get_by_label("Samples to decide"), "secret.csv")
    expect(page.get_by_role("alert").filter(has_text="not a number")).to_be_visible()
    expect(part(page, "flips")).to_contain_text("/ 24")


@pytest.mark.parametrize("density", ["parzen", "mixture"])
def test_pasted_labels_stay_text_under_other_densities(page, density):
    names = ["<b>x</b>", "{a} $y$", "c"]
    rows = (
        f"{x:.2f},{names[i % 3]}" for i, x in enumerate(RANDOM.normal(size=45) + np.arange(45) % 3)
    )
    page.get_by_label("Or paste rows or arrays").fill("\n".join(["v,class", *rows]))
    page.get_by_role("button", name="Use pasted text").click()
    expect(part(page, "confusion")).to_contain_text(names[0])
    choose(page, "Density", density)
    expect(part(page, "understood")).to_contain_text(
        "training rows" if density == "parzen" else "components"
    )
    page.get_by_role("switch", name="Allow reject").click()
    expect(part(page, "confusion")).to_contain_text("reject")
    assert page.locator("b", has_text="x").count() == 0


def test_the_page_speaks_chinese_and_keeps_its_settings(page):
    enter(field(page, "Missing abnormal"), "6")
    enter(field(page, "False alarm"), "1")
    expect(part(page, "risk")).to_contain_text("0.0547762")
    page.get_by_role("button", name="中文").click()
    expect(part(page, "risk")).to_contain_text("贝叶斯风险0.0547762")
    expect(part(page, "rule")).to_contain_text("正常")


def status(address, path="/", method="GET", **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
    code = connection.getresponse().status
    connection.close()
    return code


def test_other_origins_and_host_names_are_refused(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    assert status(address, Origin=address.rstrip("/")) == 307
    assert status(address, Host="rebound.invalid") == 403
    assert status(address, Origin="http://other.invalid") == 403
    assert status(address, Sec_Fetch_Site="cross-site") == 403
    socket = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec_WebSocket_Version": "13"}
    socket["Sec_WebSocket_Key"] = "A" * 22 + "=="
    path = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    assert status(address, path, **socket, Origin=address.rstrip("/")) == 101
    assert status(address, path, **socket, Origin="http://other.invalid") == 403


def test_a_large_upload_is_refused_before_it_is_sent(address):
    assert status(address, method="POST", Content_Length=str(2**30)) == 413


@pytest.mark.parametrize("port", ["abc", 1.5, 70_000])
def test_what_is_no_port_is_explained(port):
    assert run("explore", "--no-browser", "--port", port).refused("--port", "0 to 65535")


def test_a_study_without_parts_is_explained(tmp_path):
    (study := tmp_path / "study.toml").write_text("version = 1")
    assert run("explore", "--no-browser", study).refused("has no part")


def test_a_study_with_a_capacity_can_be_fitted_again(tmp_path):
    (study := tmp_path / "study.toml").write_text(
        f"version = 1\nkind = 'decision'\n[[part]]\ndata = '{lab.FOLDER / 'cells-labelled.csv'}'\n"
        "rows = [-2, 3, 4]\ncapacity = {abnormal = 1}\n"
        "loss = {positive = 'abnormal', miss = 9, false_alarm = 1}"
    )
    state = state_of([study]).choosing("density", "lda")
    assert state.pending is None
    assert state.frame.rows.counts == {"abnormal": 2, "normal": 1}


def test_a_port_in_use_is_explained(address):
    assert run("explore", "--no-browser", "--port", urlsplit(address).port).refused("--port")


def test_an_emptied_field_shows_the_value_in_use_again(page):
    enter(field(page, "P(normal)"), "")
    expect(field(page, "P(normal)")).to_have_value("0.9")


def test_a_change_made_during_a_download_is_not_lost(page):
    with page.expect_download():
        start_download(page, "Report (Word)")
        expect(part(page, "working")).to_be_visible()
        enter(field(page, "Missing abnormal"), "6")
        enter(field(page, "False alarm"), "1")
    expect(part(page, "risk")).to_contain_text("0.0547762")


def test_a_new_file_forgets_the_last_ones_sheet(page):
    upload(page, "first.csv", ROWS.encode())
    page.get_by_text("More choices").click()
    enter(page.get_by_label("Sheet or arrays"), "2")
    expect(page.get_by_role("alert").filter(has_text="“Sheet or arrays”")).to_be_visible()
    upload(page, "second.csv", ROWS.encode())
    expect(part(page, "understood")).to_contain_text("second.csv")


def test_the_decisions_fit_on_a_small_projector(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(part(page, "rows").get_by_text("Minimum risk")).to_be_visible()
    table = part(page, "rows").locator(".q-table__middle")
    assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def state_on(X, y, density="qda"):
    return State.of(Given.of_data({"d.csv": plain_file(X, y)}, density))


def test_priors_that_were_not_set_are_estimated_in_each_fold(tmp_path):
    X, y = problems.draw(4, good=14, bad=9)
    estimated, fixed = (
        (problems.decisions(P, problems.zero_one(["bad", "good"])) != y).sum()
        for priors in (None, {"good": 14 / 23, "bad": 9 / 23})
        for P in [problems.held_out_posterior(X, y, "qda", priors)]
    )
    assert estimated != fixed
    state = state_on(X, y)
    problems.write_rows(tmp_path / "d.csv", X, y)
    printed = run("evaluate", tmp_path / "d.csv", "--json").json
    assert state.frame.outcome.errors == estimated
    assert state.frame.outcome.confusion.tolist() == printed["confusion"]
    study = unpacked(io.BytesIO(study_archive(state)), tmp_path)
    assert "priors" not in tomllib.loads(study.read_text())["part"][0]
    assert state.with_prior(0, 9 / 23).frame.outcome.errors == fixed


@pytest.mark.parametrize("density", ["logistic", "boosted", "scores", "auto"])
def test_sources_without_densities_are_drawn(density):
    X, y = problems.draw(4, good=60, bad=40)
    frame = state_on(X := np.exp(3 * X[["u"]]), y, density).frame
    drawn = [name for name, _, _ in figures(frame)]
    assert drawn == ["posteriors", "risks", "roc", "reliability"]
    assert frame.rows.posterior == pytest.approx(mr.fit(X, y, density).posterior(X))


@pytest.mark.parametrize("actions", [["reject", "good", "bad"], ["good", "bad", "reject"]])
def test_the_roc_point_holds_for_any_order_of_actions(actions):
    X, y = problems.draw(1, good=30, bad=20)
    rows = problems.zero_one(["bad", "good"]) | {"reject": {"bad": 0.3, "good": 0.3}}
    costs = {action: rows[action] for action in actions}
    alarms = np.array(problems.decisions(problems.held_out_posterior(X, y), costs)) == "bad"
    frame = state_on(X, y).live.frame(None, mr.Loss(decide=costs), 0)
    assert frame.point == pytest.approx([alarms[y == "good"].mean(), alarms[y == "bad"].mean()])


def test_a_fix_names_a_control_or_else_the_command_line():
    with pytest.raises(mr.InputError) as caught:
        State.of(Given.of_data({"d.csv": CASES}))
    assert "“Letter case → F and f are one class”" in page_text(caught.value.message)
    with language.using("zh"):
        assert "“大小写 → F 与 f 是同一类”" in page_text(caught.value.message)
    assert page_text(Message("`pooling=0.5`")) == "--pooling 0.5 (an option of the command line)"


def frames(page):
    """How often the results have been drawn."""
    return int(page.locator("[data-frame]").get_attribute("data-frame"))


def test_erasing_a_number_key_by_key_changes_nothing(page):
    for title, value in ("Reject cost", "0.5"), ("Variance of normal", "0.25"):
        field(page, title).click()
        for key in ["End", *["Backspace"] * len(value), "Tab"]:
            page.keyboard.press(key, delay=60)
        expect(field(page, title)).to_have_value(value)
    expect(page.get_by_role("switch", name="Allow reject")).not_to_be_checked()
    expect(part(page, "risk")).to_contain_text("0.0252863")
    assert frames(page) == 1


def test_a_number_counts_only_once_it_is_complete(page):
    field(page, "P(normal)").select_text()
    for key in "0.7":
        page.keyboard.press(key, delay=250)
        assert (page.get_by_role("alert").count(), frames(page)) == (0, 1)
    page.keyboard.press("Enter")
    expect(field(page, "P(abnormal)")).to_have_value("0.3")


def test_a_refused_number_stays_marked_until_it_is_mended(page):
    enter(box := field(page, "Variance of abnormal"), "0")
    expect(message := alert(page, "A variance cannot be 0")).to_be_in_viewport()
    assert 0 < message.bounding_box()["y"] - box.bounding_box()["y"] < 60
    enter(field(page, "False alarm"), "2")
    expect(part(page, "risk")).to_contain_text("0.023322")  # Twice the least error rate.
    expect(message).to_be_visible()
    expect(page.locator(".q-field--error input")).to_have_value("0")
    enter(box, "4")
    expect(message).to_have_count(0)
    expect(page.locator(".q-field--error")).to_have_count(0)


def test_the_roc_curve_says_that_reject_must_be_off(page):
    (switch := page.get_by_role("switch", name="Allow reject")).click()
    expect(part(page, "reject")).to_be_visible()
    click_corner(page, 6)
    expect(alert(page, "Turn reject off")).to_be_visible()
    expect(miss := field(page, "Missing abnormal")).to_have_value("2")
    switch.click()
    for title, way in [("Fewer misses", 1)] * 3 + [("Fewer false alarms", -1)] * 2:
        before = miss.input_value()
        page.get_by_role("button", name=title).click()
        expect(miss).not_to_have_value(before)
        assert way * (float(miss.input_value()) - float(before)) > 0


def test_rejecting_in_chinese(page):
    page.get_by_role("button", name="中文").click()
    expect(page.locator("#popup")).to_contain_text("连接丢失")
    page.wait_for_function("window.did_handshake")
    page.get_by_role("switch", name="允许拒识").click()
    expect(part(page, "intervals").get_by_text("拒识")).to_have_count(2)
    expect(part(page, "counts")).to_contain_text("拒识")
    expect(page.locator("#app")).not_to_contain_text("reject")
    # With a miss at 2, a false alarm at 4 and reject at 0.5, the posteriors cut at 1/4 and 7/8.
    x = np.linspace(-12, 8, 2_000_001)
    odds = 0.1 * norm.pdf(x, 2, 2) / (0.9 * norm.pdf(x, -2, 0.5))
    rejected = (odds > 1 / 3) & (odds < 7)
    listed = part(page, "intervals").locator("td:first-child").all_inner_texts()[1:]
    assert list(map(float, listed)) == pytest.approx(x[1:][np.diff(rejected)], abs=1e-4)
    rate = (0.1 * norm.pdf(x, 2, 2) + 0.9 * norm.pdf(x, -2, 0.5))[rejected].sum() * 1e-5
    expect(part(page, "reject")).to_contain_text(f"{100 * rate:.3g}%")
    texts = chart(
        page,
        "risks",
        """chart.getZr().storage.getDisplayList(true).filter(e => e.type == 'tspan').map(e => {
            const box = e.getBoundingRect().clone();
            box.applyTransform(e.transform);
            return [e.style.text, box.x + box.width / 2, box.y + box.height / 2, box.width];
        })""",
    )
    labels = [rest for text, *rest in texts if text in [f"{float(cut):.4g}" for cut in listed]]
    assert len(labels) == 4
    for (x1, y1, w1), (x2, y2, w2) in itertools.combinations(labels, 2):
        assert abs(x1 - x2) > (w1 + w2) / 2 or abs(y1 - y2) >= 14
    enter(field(page, "正常类方差"), "0")
    expect(alert(page, "方差不能")).not_to_contain_text(re.compile("[a-z]"))


def test_every_typed_sample_counts_or_the_limit_is_named(page):
    enter(box := page.get_by_label("Samples to decide"), "−1.5\n2\n3")
    expect(part(page, "counts")).to_contain_text("normal × 1, abnormal × 2")
    box.evaluate("box => box.value = '1.25 '.repeat(300000)")
    box.dispatch_event("change")
    expect(alert(page, "250,000 characters")).to_be_visible()
    expect(part(page, "flips")).to_contain_text("/ 3")


def test_a_new_file_brings_its_shares_unless_priors_were_set(page):
    upload(page, "even.csv", plain_file(*problems.draw(1, good=20, bad=20)))
    expect(field(page, "P(bad)")).to_have_value("0.5")
    upload(page, "rare.csv", plain_file(*problems.draw(1, good=95, bad=5)))
    expect(field(page, "P(bad)")).to_have_value("0.05")
    enter(field(page, "P(bad)"), "0.2")
    upload(page, "even.csv", plain_file(*problems.draw(1, good=20, bad=20)))
    expect(part(page, "understood")).to_contain_text("even.csv")
    expect(field(page, "P(bad)")).to_have_value("0.2")
    page.get_by_role("button", name="Use the shares of the rows").click()
    expect(field(page, "P(bad)")).to_have_value("0.5")


def test_the_work_outlives_a_picture_another_label_and_a_reload(page):
    upload(page, "parts.csv", parts_file(good=30, bad=20))
    expect(alert(page, "could be the label")).to_be_visible()
    choose(page, "Label", "kind")
    choose(page, "Density", "lda")
    choose(page, "Features (all if empty)", "u", "w")
    expect(part(page, "understood")).to_contain_text("'u', 'w'; label 'kind'")
    enter(field(page, "Missing bad"), "7")
    X, y = problems.draw(4, good=30, bad=20)
    costs = {"bad": {"bad": 0, "good": 1}, "good": {"bad": 7, "good": 0}}
    decided = problems.decisions(problems.held_out_posterior(X[["u", "w"]], y, "lda"), costs)
    cost = np.mean([costs[action][truth] for action, truth in zip(decided, y, strict=True)])

    def all_is_there():
        expect(part(page, "understood")).to_contain_text("'u', 'w'; label 'kind'")
        expect(field(page, "Missing bad")).to_have_value("7")
        expect(part(page, "risk")).to_contain_text(f"item{cost:.6g}always")
        expect(part(page, "files")).to_have_text(re.compile(r"^parts\.csv\w*$"))
        expect(page.get_by_role("combobox", name="Label", exact=True)).to_have_value("kind")

    all_is_there()
    upload(page, "photo.png", page.screenshot())
    expect(alert(page, "photo.png")).to_be_visible()
    all_is_there()
    choose(page, "Label", "shift")
    expect(field(page, "P(0)")).to_be_visible()
    choose(page, "Label", "kind")
    all_is_there()
    page.reload()
    all_is_there()


def test_the_files_of_classes_gather_in_a_list(page):
    X, y = problems.draw(2, good=20, bad=15, worn=12)
    for name in ("good", "bad", "worn"):
        upload(page, f"{name}.csv", X[y == name].to_csv(index=False).encode())
        expect(part(page, "files")).to_contain_text(f"{name}.csv")
        expect(page.get_by_text("holds only one class")).to_be_visible(visible=name == "good")
    expect(part(page, "understood")).to_contain_text("bad 15, good 20, worn 12")
    page.get_by_role("button", name="Remove good.csv").click()
    expect(part(page, "understood")).to_contain_text("bad 15, worn 12")


def test_rows_show_their_id_and_match_the_decisions_file(page, tmp_path):
    X, y = problems.draw(3, good=16, bad=12)
    y[[2, 5, 11]] = ""
    X.insert(0, "id", [f"S{i:03}" for i in range(101, 129)])
    upload(page, "d.csv", plain_file(X, y))
    expect(part(page, "flips")).to_contain_text("/ 28")
    written = mr.io.read_table(download(page, "Decisions", tmp_path)).frame
    shown = [
        row.locator("td").all_inner_texts() for row in part(page, "rows").locator("tbody tr").all()
    ]
    assert [(int(row[0]), row[1], row[-1]) for row in shown] == list(
        zip(range(1, 29), X["id"], written["decision"], strict=True)
    )


def test_constant_columns_are_passed_over(page):
    X, y = problems.draw(3, good=16, bad=12)
    upload(page, "d.csv", plain_file(X.assign(a=1.5, b=2.5)[["a", "b", "u", "v"]], y))
    expect(part(page, "plane").locator("canvas")).to_be_visible()
    page.wait_for_function("getElement(document.querySelector('.nicegui-echart')).chart")
    assert chart(page, "plane", "chart.getOption().xAxis[0].name") == "u"


def test_a_class_named_reject_gets_a_message(page):
    page.get_by_role("switch", name="Allow reject").click()
    upload(page, "d.csv", ROWS.replace("男", "accept").replace("女", "reject").encode())
    expect(part(page, "confusion")).to_contain_text("accept")
    page.get_by_role("switch", name="Allow reject").click()
    expect(alert(page, "called 'reject' already")).to_be_visible()
    expect(page.get_by_role("switch", name="Allow reject")).not_to_be_checked()
    page.get_by_text("More choices").click()
    page.get_by_role("combobox", name="Rename labels").fill("reject=fail")
    page.keyboard.press("Enter")
    expect(part(page, "confusion")).to_contain_text("fail")


def test_a_long_paste_is_read_whole_while_the_server_answers(page, address):
    X, y = problems.draw(3, good=10_000, bad=5_000)
    text = plain_file(X.assign(a=X.u**2 / 3, b=X.v**2 / 3, c=X.w**2 / 3), y).decode()
    assert len(text) > 2**20
    page.get_by_label("Or paste rows or arrays").evaluate("(box, text) => box.value = text", text)
    page.get_by_role("button", name="Use pasted text").click()
    expect(part(page, "fitting")).to_be_visible()
    assert status(address) == 307
    page.reload()
    expect(part(page, "understood")).to_contain_text("15,000 rows")
    expect(part(page, "understood")).to_contain_text("chose a calibrated blend")


def test_a_question_opens_its_control(page):
    upload(page, "d.csv", CASES)
    expect(message := alert(page, "Letter case")).to_be_visible()
    menu = page.get_by_role("combobox", name="Letter case")
    assert menu.bounding_box()["y"] - message.bounding_box()["y"] < 400
    choose(page, "Letter case", "F and f are one class")
    expect(part(page, "understood")).to_contain_text("F 4, M 2")


def test_every_option_of_the_reader_has_a_control():
    assert inspect.signature(selection_of).parameters.keys() <= control_titles().keys()


def test_an_upload_that_is_cut_off_can_be_repeated(page, address):
    half = HTTPConnection(urlsplit(address).netloc)
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": "9999"}
    path = page.evaluate("getElement(document.querySelector('.q-uploader')).url")
    half.request("POST", path, b"--b\r\n", headers)
    half.close()
    enter(field(page, "Missing abnormal"), "6")
    page.route("**/upload/*", lambda route: route.abort("connectionreset"), times=1)
    upload(page, "d.csv", ROWS.encode())
    expect(alert(page, "cut off")).to_be_visible()
    page.evaluate("window.socket.io.engine.close()")
    page.wait_for_function("window.socket.connected")
    expect(field(page, "Missing abnormal")).to_have_value("6")
    upload(page, "d.csv", ROWS.encode())
    expect(part(page, "understood")).to_contain_text("70 rows")


def test_typing_through_an_input_method(page):
    keyboard = page.context.new_cdp_session(page)
    field(page, "P(normal)").select_text()
    for text in ("l", "ling", "０。"):
        ends = dict.fromkeys(["selectionStart", "selectionEnd"], len(text))
        keyboard.send("Input.imeSetComposition", {"text": text, **ends})
        page.wait_for_timeout(150)
        assert (page.get_by_role("alert").count(), frames(page)) == (0, 1)
    keyboard.send("Input.insertText", {"text": "０。７"})
    page.keyboard.press("Enter")
    expect(field(page, "P(abnormal)")).to_have_value("0.3")
    expect(field(page, "P(normal)")).to_have_value("0.7")


def test_controls_and_results_share_a_small_screen(page):
    for title in ("P(normal)", "Reject cost", "Variance of abnormal"):
        field(page, title).scroll_into_view_if_needed()
        for name in ("risk", "densities"):
            expect(part(page, name)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024


def test_roc_points_have_plausible_costs_and_tiny_numbers_are_legible():
    state = State.lab()
    corners = state.frame.curve.corners
    misses = [state.at_corner(i).stakes.costs[0][1] for i in range(len(corners))]
    assert len(misses) >= 8
    assert 1e-3 < min(misses) < max(misses) < 1e4
    assert np.diff(corners[:, :2].sum(axis=1)).min() > 0.02
    assert [legible(x) for x in (2.4874e-20, 0.25, 1234567.0)] == [
        "2.49 × 10⁻²⁰",
        "0.25",
        "1,234,567",
    ]


def test_a_study_opens_with_its_own_actions(chromium, tmp_path):
    X, y = problems.draw(4, good=30, bad=20)
    (folder := tmp_path / "lesson").mkdir()
    problems.write_rows(tmp_path / "d.csv", X, y)
    costs = {"ship": {"good": 0, "bad": 9}, "scrap": {"good": 2, "bad": 1}}
    keys = {"data": "../d.csv", "density": "qda", "loss": {"decide": costs}}
    problems.write_study(folder / "s.toml", **keys)
    decided = problems.decisions(problems.held_out_posterior(X, y), costs)
    cost = np.mean([costs[action][truth] for action, truth in zip(decided, y, strict=True)])
    with served(tmp_path, "lesson/s.toml") as address, opened(chromium, address) as page:
        expect(field(page, "Cost of deciding ship on bad")).to_have_value("9")
        expect(part(page, "risk")).to_contain_text(f"item{cost:.6g}always scrap: 1.6")
        study = unpacked(download(page, "Study with its data", tmp_path), folder)
    assert sorted(path.name for path in study.parent.iterdir()) == ["d.csv", "study.toml"]
    assert state_of([study]).frame.outcome.mean_loss == pytest.approx(cost)


@pytest.mark.parametrize("density", ["qda", "logistic"])
@pytest.mark.parametrize("columns", ["u", "uv", "uvw"])
def test_a_model_opens_with_its_priors_and_loss(tmp_path, density, columns):
    X, y = problems.draw(4, good=30, bad=20)
    loss = mr.Loss.binary(positive="bad", negative="good", miss=5, false_alarm=1).with_reject(0.4)
    model = mr.fit(X := X[list(columns)], y, density, priors={"good": 0.9, "bad": 0.1}, loss=loss)
    model.save(tmp_path / "m.json")
    list(figures((state := state_of([tmp_path / "m.json"])).frame))
    frame = state.with_known(rows=X.to_numpy().tolist()).frame
    assert frame.policy.names[frame.rows.decision].tolist() == model.decide(X).tolist()


def test_data_and_the_parts_of_a_study_open_from_disk(tmp_path):
    (tmp_path / "d.csv").write_text(ROWS, "gbk")
    assert state_of([tmp_path / "d.csv"]).names == ("女", "男")
    run("init", "cells", "-o", tmp_path / "s.toml")
    frame = state_of([tmp_path / "s.toml"]).frame
    assert (frame.outcome.risk, frame.rows.total) == (pytest.approx(0.02528625326), 24)
    assert run("explore", tmp_path / "s.toml", "--part", "9").refused("--part")
    assert run("explore", tmp_path / "absent.csv").refused("absent.csv")


def test_a_held_out_point_is_where_the_rule_lands():
    state = state_on(*problems.draw(5, good=60, bad=40)).with_prior(0, 0.3)
    corners = state.frame.curve.corners
    landed = [state.at_corner(i).frame.point for i in range(len(corners))]
    assert len(corners) > 3
    assert np.array(landed) == pytest.approx(corners[:, :2])


def test_far_off_posteriors_and_no_saving_are_said_plainly(page):
    # The rare class is narrow, and the Gaussian model takes the common one's bulk for it.
    random, y = np.random.default_rng(0), np.repeat(["good", "bad"], [900, 100])
    x = random.normal(size=1000)
    x[:30] *= 1000
    upload(page, "d.csv", "".join(["x,class\n", *map("{},{}\n".format, x, y)]).encode())
    choose(page, "Density", "qda")
    expect(part(page, "reliability")).to_contain_text("The posteriors are far off")
    expect(part(page, "saving")).to_contain_text("No saving")
    expect(part(page, "risk")).to_contain_text("always good: 0.1")
    (button := page.get_by_role("button", name="Calibrate the posteriors")).click()
    expect(part(page, "reliability")).to_contain_text("No group")
    expect(button).to_be_hidden()


def test_a_rows_reasons_by_mouse_and_by_keyboard(page):
    enter(field(page, "Missing abnormal"), "6")
    enter(field(page, "False alarm"), "1")
    expect(part(page, "risk")).to_contain_text("0.0547762")
    part(page, "rows").get_by_text("2.8792", exact=True).click()

    def log_ratio(x):
        return norm.logpdf(x, 2, 2) - norm.logpdf(x, -2, 0.5)

    gain = log_ratio(2.8792) - log_ratio(0)  # The typical row lies between the two means.
    expect(part(page, "reasons")).to_contain_text(f"abnormal gain from x = 2.8792 ({gain:+.1f})")
    number = part(page, "rows").get_by_role("button", name="2", exact=True)
    number.press("Enter")
    expect(part(page, "reasons")).to_contain_text("Row 2: ")
    for key in ("Tab", "Space"):
        page.keyboard.press(key)
    expect(part(page, "reasons")).to_contain_text("Row 3: ")


@pytest.mark.parametrize(
    ("target", "runner"),
    [("Python", "python"), ("MATLAB", "octave"), ("C", "c"), ("SQL", "sqlite"), ("Excel", "calc")],
)
def test_each_exported_rule_decides_with_the_pages_costs(page, tmp_path, target, runner):
    enter(field(page, "Missing abnormal"), "6")
    enter(field(page, "False alarm"), "1")
    expect(part(page, "risk")).to_contain_text("0.0547762")
    path, x = download(page, f"The rule in {target}", tmp_path), np.linspace(-5, 1, 90)
    [answers] = getattr(exported, runner)({path: (mr.lab.cell_model(), x[:, None].tolist())})
    abnormal = 6 * 0.1 * norm.pdf(x, 2, 2) > 0.9 * norm.pdf(x, -2, 0.5)
    assert [action for action, _ in answers] == np.where(abnormal, "abnormal", "normal").tolist()


def test_the_download_menu_stays_open_while_the_server_lags(page):
    page.evaluate("""() => {
        const emit = socket.emit.bind(socket);
        window.held = [];
        socket.emit = (...words) => words[0] == "event" ? held.push(words) : emit(...words);
        window.release = () => held.length && emit(...held.shift());
    }""")
    button, menu = page.get_by_role("button", name="Download"), page.locator(".q-menu")
    for count in (1, 0, 1):
        button.click()
        expect(menu).to_have_count(count)
    for _ in range(2):
        page.evaluate("release()")
        page.wait_for_timeout(700)
    assert menu.is_visible()


def test_a_quick_model_is_in_use_while_a_slow_one_is_fitted(page):
    X, y = problems.draw(3, good=30_000, bad=10_000)
    upload(page, "d.csv", plain_file(X, y))
    expect(banner := part(page, "fitting")).to_contain_text(re.compile(r"auto.*naive.*stage \d"))
    enter(field(page, "Missing bad"), "7")
    expect(part(page, "risk")).to_contain_text("always bad: 0.75")
    page.get_by_role("button", name="Stop").click()
    expect(banner).to_be_hidden()
    expect(density := page.get_by_role("combobox", name="Density")).to_have_value("naive")
    choose(page, "Density", "scores")
    expect(alert(page, "score")).to_be_visible()
    expect(density).to_have_value("naive")
    choose(page, "Density", "lda")
    loss = mr.Loss.binary(positive="bad", negative="good", miss=7, false_alarm=1)
    cost = mr.leave_one_out(X, y, "lda").evaluate(loss).mean_loss
    expect(part(page, "risk")).to_contain_text(f"item{cost:.6g}always")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_fit_that_is_no_longer_awaited_stops_and_is_not_taken():
    given = Given.of_data({"d.csv": plain_file(*problems.draw(3, good=3_000, bad=1_000))})
    (visit := Visit(State.begun(given))).follow()
    fit, visit.state = visit.fit, visit.state.choosing("density", "lda")
    visit.follow()
    assert isinstance(fit.outcome.exception(60), CancelledError)
    lda = visit.fit.outcome.result(60)
    assert visit.state.completed(lda).model.training.density == "lda"
    assert visit.state.choosing("density", "qda").completed(lda).model.training.density == "naive"
