import json
import re
import signal
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests import materials
from tests.conftest import need
from tests.system.chromium import PROGRAM, chromium
from tests.system.rig import HOST, PATIENCE, fetch, free_port

MARKUP = "<img src=x onerror=alert(1)>"
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    need(PROGRAM, "Chromium is not installed")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda said: said.type == "warning" and errors.append(said.text))
    yield page
    page.close()
    assert not [error for error in errors if not re.search("fetch|abort", str(error))]


def show(page, station, keys="", more="", **options):
    port = free_port()
    station.configure(more=f"{more}\n[page]\nport = {port}\n{keys}", **options)
    station.start()
    page.goto(f"http://{HOST}:{port}/")
    return port


def shows(page, headline, tone):
    expect(page.locator("h1")).to_have_text(headline)
    expect(page.locator("#banner")).to_have_attribute("data-tone", tone)


def test_page_follows_the_results_live_and_asks_only_its_own_station(page, station):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    port = show(page, station)
    shows(page, "No result yet", "none")
    station.measure("lot 1.csv", "granite")
    shows(page, "granite", "good")
    expect(page.locator("#spectrum polygon")).to_have_count(2)
    expect(page.locator("#legend")).to_contain_text("granite in training")
    expect(page.locator("#probabilities span").first).to_have_text("granite")
    expect(page.locator("#facts")).to_contain_text(re.compile("Normal.*All sent.*rocks"))

    text = materials.two_columns(materials.stranger(station.rng))
    reason = station.measure("lot 2.csv", text=text)["reason"]
    shows(page, "Unknown material", "strange")
    expect(page.locator("#detail")).to_have_text(reason)
    expect(page.locator("#trend .mark")).to_have_count(2)

    station.measure("other.csv", text="no spectrum\n")
    shows(page, "Bad measurement", "bad")
    expect(page.locator("#spectrum polygon")).to_have_count(0)

    page.get_by_label("Search by sample").fill("LOT")
    expect(page.locator("#rows td:nth-child(2)")).to_have_text(["lot 2", "lot 1"])
    station.measure("lot 3.csv")
    expect(page.locator("#found")).to_have_text("3 found.")
    assert all(url.startswith(f"http://{HOST}:{port}/") for url in asked)


def test_conformity_leads_names_stay_text_and_a_tablet_needs_no_sideways_scroll(page, station):
    page.set_viewport_size({"width": 768, "height": 1024})
    show(page, station, instrument="declared_pattern = '^(.+?)_'")
    station.measure("shale_1.csv", "shale")
    shows(page, "Confirmed", "good")
    station.measure("shale_2.csv", "basalt")
    shows(page, "Contradicted", "wrong")
    expect(page.locator("#kicker")).to_have_text("Declared shale, identified as basalt")
    station.measure(f"{MARKUP}_{'W' * 150}.csv")
    for part in ("#sample", "#kicker", "#rows", "#legend"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 768


def test_combined_result_replaces_that_of_its_last_replicate(page, station):
    show(page, station, instrument="sample_pattern = '^(.+)_'\nreplicates = 2")
    station.measure("lot_1.csv", "shale")
    station.measure("lot_2.csv", "basalt")
    expect(page.locator("#detail")).to_contain_text("Combined from 2 of 2 replicates")
    expect(page.locator("#banner")).not_to_have_attribute("data-tone", "good")


def test_verdict_is_not_current_while_the_daemon_or_the_folder_is_lost(page, station):
    show(page, station)
    station.measure("a.csv")
    shows(page, "basalt", "good")
    station.process.send_signal(signal.SIGSTOP)  # as a pulled cable: no answer, and no refusal
    expect(page.locator("#caveat")).to_contain_text("no connection")
    shows(page, "basalt", "none")
    station.process.send_signal(signal.SIGCONT)
    shows(page, "basalt", "good")

    station.stop()
    expect(page.locator("#link")).to_have_text("Not connected")
    station.export("waited.csv", "shale")
    station.start()
    expect(page.locator("#rows tr").first).to_contain_text("backlog")
    expect(page.locator("#caveat")).to_contain_text("later measurements")
    shows(page, "basalt", "none")

    station.measure("b.csv", "granite")
    shows(page, "granite", "good")
    station.exports.rename(station.folder / "unmounted")
    expect(page.locator("#troubles")).to_contain_text("cannot be reached")
    shows(page, "granite", "none")


def test_backlog_is_never_the_headline_and_an_old_verdict_turns_grey(page, station):
    (station.folder / "second").mkdir()
    second = '[instruments."nir 2"]\nwatch = "second"\nmodel = "model.assay"'
    station.export("old.csv", "shale", modified=time.time() - 600)
    show(page, station, "stale_minutes = 0.01", more=second)
    expect(page.locator("#rows")).to_contain_text("shale")
    shows(page, "No result yet", "none")
    station.measure("new.csv")
    expect(page.locator("#caveat")).to_contain_text("nothing measured for")
    shows(page, "basalt", "none")
    page.get_by_role("link", name="nir 2").click()
    shows(page, "No result yet", "none")


def test_stuck_browsers_hold_up_neither_results_nor_a_stop(station):
    port = free_port()
    station.configure(more=f"[page]\nport = {port}")
    station.start().measure("first.csv")
    with ExitStack() as stack:
        for number in range(60):
            link = stack.enter_context(socket.create_connection((HOST, port)))
            # Half never finish asking, and half never read the answer.
            link.sendall(b"GET /state HTTP/1.1\r\nHost: localhost\r\n" + b"\r\n" * (number % 2))
        station.measure("second.csv")
        assert json.loads(fetch(port, "/state")[1])["view"]["latest"]["file"] == "second.csv"
        assert station.stop() == 0
    assert "Traceback" not in station.log()


def test_node_red_function_drops_repeats(page):
    flow = json.loads((Path(__file__).parents[2] / "config/node-red/flow.json").read_text())
    (body,) = [node["func"] for node in flow if node.get("name") == "drop repeats"]
    passed = page.evaluate(
        """([body, ids]) => {
            const [node, context] = [new Function("msg", "context", body), new Map()];
            return ids.filter((id) => node({ payload: { id } }, context));
        }""",
        [body, ["a", "b", "a", None, "c", "b"]],
    )
    assert passed == ["a", "b", "c"]
