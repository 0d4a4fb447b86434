import os
import tomllib
from http.client import HTTPConnection
from urllib.parse import urlsplit

import docx
import numpy as np
import problems
import pytest
from browsing import CHROMIUM, browser, opened, served
from commands import run
from playwright.sync_api import expect

import minrisk as mr
from minrisk import language
from minrisk.explore.charts import figures
from minrisk.explore.session import Session
from minrisk.explore.sources import Choices
from minrisk.explore.widgets import page_text
from minrisk.messages import Message

expect.set_options(timeout=60_000)

RANDOM = np.random.default_rng(4)
Y = np.repeat(["男", "女"], [40, 30])
X = (
    RANDOM.normal(size=(70, 2)) * [6, 8] + np.where(Y[:, None] == "男", [174, 66], [163, 54])
).round(1)
ROWS = "编号,身高,体重,性别\n" + "".join(
    f"{i},{a},{b},{c}\n" for i, ((a, b), c) in enumerate(zip(X, Y, strict=True), 1)
)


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
    return page.get_by_role("spinbutton", name=label, exact=True)


def upload(page, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


def download(page, title, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=title, exact=True).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_the_labs_losses_flip_one_cell(page):
    miss, alarm = (
        field(page, f"Cost of deciding {a} on {b}")
        for a, b in [("normal", "abnormal"), ("abnormal", "normal")]
    )
    miss.fill("1")
    alarm.fill("1")
    expect(part(page, "risk")).to_contain_text("0.0116612")
    expect(part(page, "flips")).to_contain_text("0 / 24")
    miss.fill("2")
    alarm.fill("4")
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
    chart = part(page, "roc").locator(".nicegui-echart")
    x, y, fpr = chart.evaluate(
        """element => {
            const chart = getElement(element).chart, point = chart.getOption().series[1].data[27];
            return [...chart.convertToPixel({seriesIndex: 1}, point), point[0]];
        }"""
    )
    chart.click(position={"x": x, "y": y})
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
    page.get_by_role("combobox", name="Density").click()
    page.get_by_role("option", name="qda").click()
    expect(part(page, "understood")).not_to_contain_text("Held-out rows")
    field(page, "P(女)").fill("0.3")
    field(page, "Missing 女").fill("5")
    priors = {"女": 0.3, "男": 0.7}
    loss = mr.Loss.binary(positive="女", negative="男", miss=5, false_alarm=1)
    cost = mr.leave_one_out(X, Y, priors=priors).evaluate(loss, priors=priors).mean_loss
    expect(part(page, "risk")).to_contain_text(f"{cost:.6g}")
    [solved] = run("report", download(page, "Study file", tmp_path), "--json").json["parts"]
    assert solved["minimum_risk"]["held_out"]["mean_loss"] == pytest.approx(cost)
    decided = mr.fit(X, Y, priors=priors).decide(X, loss).tolist()
    assert mr.load(download(page, "Model", tmp_path)).decide(X).tolist() == decided
    assert (
        mr.io.read_table(download(page, "Decisions", tmp_path)).frame["decision"].to_list()
        == decided
    )
    report = docx.Document(download(page, "Report (Word)", tmp_path))
    assert any("身高" in paragraph.text for paragraph in report.paragraphs)


def test_the_labs_downloads_reproduce_the_page(page, tmp_path):
    [solved] = run("report", download(page, "Study file", tmp_path), "--json").json["parts"]
    assert solved["minimum_risk"]["exact"]["risk"] == pytest.approx(0.02528625326)
    decisions = mr.io.read_table(download(page, "Decisions", tmp_path)).frame["decision"]
    assert "".join(str(int(d == "abnormal")) for d in decisions) == "000000000000010111000001"


def test_bad_input_is_explained_and_the_settings_stay(page):
    field(page, "Missing abnormal").fill("6")
    field(page, "False alarm").fill("1")
    expect(part(page, "risk")).to_contain_text("0.0547762")
    upload(page, "typo.csv", b"x,class\n1,a\n6o.5,a\n3,b\n4,b\n")
    expect(page.get_by_role("alert").filter(has_text="6o.5")).to_be_visible()
    field(page, "Variance of normal").fill("-1")
    expect(page.get_by_role("alert").filter(has_text="above 0")).to_be_visible()
    expect(part(page, "risk")).to_contain_text("0.0547762")


def test_a_path_typed_into_the_page_is_not_read(page):
    page.get_by_label("Samples to decide").fill("secret.csv")
    expect(page.get_by_role("alert").filter(has_text="rows")).to_be_visible()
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
    page.get_by_role("combobox", name="Density").click()
    page.get_by_role("option", name=density).click()
    expect(part(page, "understood")).to_contain_text(
        "training rows" if density == "parzen" else "components"
    )
    page.get_by_role("switch", name="Allow reject").click()
    expect(part(page, "confusion")).to_contain_text("reject")
    assert page.locator("b", has_text="x").count() == 0


def test_the_page_speaks_chinese_and_keeps_its_settings(page):
    field(page, "Missing abnormal").fill("6")
    field(page, "False alarm").fill("1")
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
    assert status(address, Origin=address.rstrip("/")) == 200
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


def test_a_port_in_use_is_explained(address):
    assert run("explore", "--no-browser", "--port", urlsplit(address).port).refused("--port")


def test_an_emptied_field_shows_the_value_in_use_again(page):
    field(page, "P(normal)").fill("")
    field(page, "P(normal)").blur()
    expect(field(page, "P(normal)")).to_have_value("0.9")


def test_a_change_made_during_a_download_is_not_lost(page):
    with page.expect_download():
        page.get_by_role("button", name="Report (Word)").click()
        expect(page.locator(".q-spinner").first).to_be_visible()
        field(page, "Missing abnormal").fill("6")
        field(page, "False alarm").fill("1")
    expect(part(page, "risk")).to_contain_text("0.0547762")


def test_a_new_file_forgets_the_last_ones_sheet(page):
    upload(page, "first.csv", ROWS.encode())
    page.get_by_label("Sheet or arrays").fill("2")
    expect(page.get_by_role("alert").filter(has_text="“Sheet or arrays”")).to_be_visible()
    upload(page, "second.csv", ROWS.encode())
    expect(part(page, "understood")).to_contain_text("second.csv")


def test_the_decisions_fit_on_a_small_projector(page):
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(part(page, "rows").get_by_text("Minimum risk")).to_be_visible()
    table = part(page, "rows").locator(".q-table__middle")
    assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0


def session_on(path, X, y, density="qda"):
    problems.write_rows(path, X, y)
    Choices({path.name: path.read_bytes()}, density=density).load(session := Session())
    return session


def test_priors_that_were_not_set_are_estimated_in_each_fold(tmp_path):
    X, y = problems.draw(4, good=14, bad=9)
    estimated, fixed = (
        (problems.decisions(P, problems.zero_one(["bad", "good"])) != y).sum()
        for priors in (None, {"good": 14 / 23, "bad": 9 / 23})
        for P in [problems.held_out_posterior(X, y, "qda", priors)]
    )
    assert estimated != fixed
    session = session_on(tmp_path / "d.csv", X, y)
    printed = run("evaluate", tmp_path / "d.csv", "--json").json
    assert session.frame().outcome.errors == estimated
    assert session.frame().outcome.confusion.tolist() == printed["confusion"]
    assert "priors" not in tomllib.loads(session.study_file().decode())["part"][0]
    session.set_prior(0, 9 / 23)
    assert session.frame().outcome.errors == fixed


@pytest.mark.parametrize("density", ["logistic", "boosted", "scores", "auto"])
def test_sources_without_densities_are_drawn(tmp_path, density):
    X, y = problems.draw(4, good=60, bad=40)
    frame = session_on(tmp_path / "d.csv", X := np.exp(3 * X[["u"]]), y, density).frame()
    drawn = [name for name, _, _ in figures(frame)]
    assert drawn == ["posteriors", "risks", "roc"]
    assert frame.rows.posterior == pytest.approx(mr.fit(X, y, density).posterior(X))


@pytest.mark.parametrize("actions", [["reject", "good", "bad"], ["good", "bad", "reject"]])
def test_the_roc_point_holds_for_any_order_of_actions(tmp_path, actions):
    X, y = problems.draw(1, good=30, bad=20)
    rows = problems.zero_one(["bad", "good"]) | {"reject": {"bad": 0.3, "good": 0.3}}
    costs = {action: rows[action] for action in actions}
    alarms = np.array(problems.decisions(problems.held_out_posterior(X, y), costs)) == "bad"
    frame = session_on(tmp_path / "d.csv", X, y).live.frame(None, mr.Loss(decide=costs), 0)
    assert frame.point == pytest.approx([alarms[y == "good"].mean(), alarms[y == "bad"].mean()])


def test_a_fix_names_a_control_or_else_the_command_line():
    with pytest.raises(mr.InputError) as caught:
        Choices({"d.csv": b"x,class\n1,F\n2,f\n3,M\n4,M\n5,F\n6,f\n"}).load(Session())
    assert "“Letter case → F and f are one class”" in page_text(caught.value.message)
    with language.using("zh"):
        assert "“大小写 → F 与 f 是同一类”" in page_text(caught.value.message)
    assert page_text(Message("`header=False`")) == "--no-header (an option of the command line)"
