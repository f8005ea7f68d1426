"""The viewer as a reader and a reviewer meet it, in headless Chromium."""

import queue
import stat
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from mathmark.viewer import server
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.queries import query
from mathmark.warehouse.runs import WHOLE_RUN, save_run
from mathmark.warehouse.store import RunStore
from support.pages import ATTACK, chromium, hostile_run, watched_page
from support.warehouse import add_run, marked


@pytest.fixture(scope="module")
def page(viewer):
    faults = []
    with chromium() as browser:
        yield watched_page(browser, viewer.origin, faults)
    assert [fault for fault in faults if "status of 400" not in str(fault)] == []


def test_the_list_follows_a_run_and_leads_to_its_charts_and_replies(page, viewer, home):
    run = add_run(home, marked("1", "0"), name="going", status="incomplete", pending=[WHOLE_RUN], expected_replies=9)
    store = RunStore(home, run.run_id)
    verdicts = store.stored("verdicts")
    store.publish("verdicts", "mathmark", verdicts[:1])
    page.goto(viewer.address)
    going = page.locator(".run", has_text="going")
    expect(going).to_contain_text("1 of 9 replies graded")
    store.publish("verdicts", "mathmark", verdicts)
    expect(going).to_contain_text("2 of 9 replies graded")
    expect(going).to_contain_text("0.0% to 100.0% (partial)")

    page.locator(".run", has_text="filled").get_by_text("Results").click()
    cell = page.locator("[data-figure=heatmap-small] text", has_text="/").first
    graded = cell.text_content().split("/")[1]
    cell.click()
    expect(page.locator("#matches")).to_contain_text(f"{graded} replies to")
    page.locator("#problems button").last.click()
    expect(page.locator("#problem > .about")).to_contain_text("Row 21 ")
    page.reload()
    expect(page.locator("#problem > .about")).to_contain_text("Row 21 ")
    expect(page.locator("select[name=model]")).to_have_value("small")
    expect(page.locator(".question .maths svg").first).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 720})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.set_viewport_size({"width": 1280, "height": 720})


def test_open_pages_keep_up_with_a_run_from_before_its_first_verdict_to_its_end(page, viewer, home):
    replies = marked("1", "0", "1", sure=False)
    run = add_run(home, replies, status="incomplete", pending=[WHOLE_RUN], expected_replies=3)
    store = RunStore(home, run.run_id)
    verdicts = store.stored("verdicts")
    store.remove("verdicts", "mathmark")
    with exclusive(home, run.run_id):
        page.goto(f"{viewer.address}&run={run.run_id}")
        expect(page.locator("#problem")).to_have_text("No reply has been graded yet.")
        store.publish("verdicts", "first", verdicts[:1])
        expect(page.locator("#matches")).to_have_text("1 reply to 1 problem")
        page.click("nav >> text=Review")
        expect(page.locator("#position")).to_have_text("1 of 1 · 1 left")
        store.publish("verdicts", "rest", verdicts[1:])
        expect(page.locator("#position")).to_have_text("1 of 3 · 3 left")
        page.click("nav >> text=Results")
        expect(page.locator("#results .warning")).to_contain_text("is incomplete")
        save_run(home, replace(run, status="complete", pending=[]))
    expect(page.locator("#results .warning")).to_have_count(0)


def test_a_queue_is_reviewed_by_keyboard(page, viewer, home):
    proof = {"marked_by": "judge", "outcome": "ungradable", "reference": None, "marks": 10.0, "rubric": "2 set-up"}
    criteria = {"criteria": ["M10 all"], "criteria_awarded": [9.0], "criteria_available": [10.0]}
    replies = [
        {"problem": 0, "correct": True},
        {"problem": 1, "correct": False, "sure": False},
        proof | {"problem": 2},
        proof | {"problem": 3, "judgements": [{"mark": 5, "rubric_marks": 9.0, **criteria}]},
    ]
    run = add_run(home, replies).run_id

    def stored():
        sql = "SELECT response_id, correct, marks, note FROM overrides WHERE run_id = ? ORDER BY 1"
        return [tuple(row.values()) for row in query(sql, [run], home=home)]

    def press(*keys, then):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#review")).to_contain_text(then)

    page.goto(f"{viewer.address}&run={run}#review")
    expect(page.locator("#position")).to_have_text("1 of 3 · 3 left")
    expect(page.locator(".pane .tags")).to_have_text("Unsure")
    press("r", then="Give your name first")
    press(*"marker", "Enter", "n", *"wrung", "Enter", "r", then="2 of 3 · 2 left")
    assert stored() == [("r1", True, None, "wrung")]
    expect(page.locator(".pane").first).to_contain_text("2 set-up")
    press("m", "1", "1", "Enter", then="out of 10")
    press("Backspace", "Backspace", "7", "Enter", then="3 of 3 · 1 left")
    press("u", then="2 of 3 · 2 left")
    assert stored() == [("r1", True, None, "wrung")]
    press("w", then="The judge accepts it.")
    expect(page.locator(".pane h4 .badge")).to_contain_text("Not graded by rule")
    expect(page.locator(".pane .criterion")).to_contain_text("9/10M10 all")
    press("r", then="marker: right")
    expect(page.locator(".earned")).to_contain_text("9 of 10")
    assert [row[:2] for row in stored()] == [("r1", True), ("r2", False), ("r3", True)]
    assert len(query("FROM reviews WHERE run_id = ?", [run], home=home)) == 5
    page.click("nav >> text=Replies")
    page.select_option("select[name=outcome]", "reviewed")
    expect(page.locator("#matches")).to_have_text("3 replies to 3 problems")


def test_hostile_text_stays_text(page, viewer, home):
    page.goto(f"{viewer.address}&run={hostile_run(home).run_id}#results")
    expect(page.locator("#protocol")).to_contain_text(ATTACK)
    page.click("nav >> text=Replies")
    expect(page.locator("#replies .reply").first).to_contain_text(ATTACK)
    page.locator(".card >> text=Review").first.click()
    expect(page.locator(".pane .judge")).to_contain_text(ATTACK)
    assert page.evaluate("window.hacked") is None
    assert page.locator("img, b, main script, main [style*=fixed], [href^=javascript]").count() == 0


def test_the_browser_is_sent_to_a_private_file_and_not_given_the_token(page, viewer, home, monkeypatch, tmp_path):
    opened, announced = queue.Queue(), []

    def while_serving(*_):
        file = Path(opened.get(timeout=60).removeprefix("file://"))
        token = announced[0].partition("token=")[2]
        assert token not in str(file) and token in file.read_text() and stat.S_IMODE(file.stat().st_mode) == 0o600
        announced.append(file)

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("uvicorn.Server.run", while_serving)
    server.serve(home, None, 0, announced.append, browse=True)
    assert not announced[1].exists()
    other = page.context.browser.new_page()
    other.goto(server.forwarding_page(viewer.address, tmp_path).as_uri())
    expect(other.get_by_text("All runs").first).to_be_visible()
    other.close()
