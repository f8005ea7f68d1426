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
    assert [fault for fault in faults if "status of 40" not in str(fault)] == []


def at_rest(page, position=""):
    expect(page.locator("#position")).to_contain_text(position)
    expect(page.locator("#reviewed")).to_have_attribute("aria-busy", "false")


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
        at_rest(page)

    page.goto(f"{viewer.address}&run={run}#review")
    at_rest(page, "1 of 3 · 3 left")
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


def proofs_to_review(page, viewer, home, place, **fields):
    proof = {"marked_by": "judge", "outcome": "ungradable", "reference": None, "marks": 10.0}
    judgement = {"mark": 3, "rubric_marks": 6.0, "comment": "GIVEAWAY", "first_wrong_step": 0}
    run = add_run(home, [proof | {"problem": each, "judgements": [judgement]} for each in range(3)], **fields).run_id
    page.goto(f"{viewer.address}&run={run}#{place}")
    page.fill("[name=reviewer]", "marker")
    page.keyboard.press("Enter")
    expect(page.locator(".pane").first).to_be_visible()
    at_rest(page)
    return run


def reviews_of(home, run):
    sql = "SELECT response_id, correct, marks, note FROM current_reviews WHERE run_id = ? AND reviewer = 'marker'"
    return sorted(tuple(row.values()) for row in query(sql, [run], home=home))


def test_no_key_acts_on_an_unseen_reply_and_no_text_is_lost_while_saves_are_slow(page, viewer, home):
    run, held = proofs_to_review(page, viewer, home, "review"), []
    keyboard, note = page.keyboard, page.locator("[name=note]")

    def while_saving(keys, typed):
        page.route("**/api/reviews*", lambda route: held.append(route), times=1)
        keyboard.type(keys)
        keyboard.type(typed)
        while not held:
            page.wait_for_timeout(20)
        held.pop().continue_()

    while_saving("m3\n", "nright id")
    expect(page.locator(".given")).to_have_text("marker: wrong, 3 marks")
    keyboard.type("ea, wrong sum\n")
    at_rest(page, "2 of 3")
    first = ("r0", False, 3, "right idea, wrong sum")
    assert reviews_of(home, run) == [first]

    keyboard.type("nhalf a thought")
    keyboard.press("Escape")
    for key, position in (("ArrowRight", "3 of 3"), ("ArrowLeft", "2 of 3")):
        keyboard.press(key)
        at_rest(page, position)
    page.reload()
    at_rest(page, "1 of 2")
    expect(note).to_have_value("half a thought")

    # These keys come in the very instant that the next proof does.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        for (const key of "rn") document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    }).observe(document.getElementById("reviewed"), { childList: true })""")
    while_saving("m8\n", "rwru")
    expect(note).to_be_focused()
    expect(note).to_have_value("half a thought")
    keyboard.press("Escape")
    at_rest(page, "1 of 2")
    keyboard.type("m10\n")
    at_rest(page, "2 of 2")
    assert reviews_of(home, run) == [first, ("r1", True, 10, "half a thought")]
    expect(page.locator("[name=undo]")).to_contain_text("Undo row 2")
    keyboard.press("u")
    expect(page.locator("#receipt")).to_have_text("Undid your last review of row 2, model, sample 1.")
    assert reviews_of(home, run) == [first, ("r1", False, 8, "half a thought")]


def test_the_queue_follows_another_reviewer_and_shows_a_dispute(page, viewer, home):
    run = proofs_to_review(page, viewer, home, "review", status="incomplete", pending=[WHOLE_RUN])
    expect(page.locator("#subtitle")).to_contain_text(f"mathmark resume {run}")
    for number, review, position in (
        (2, {"marks": 1}, "1 of 2 · 2 left"),
        (2, {"undo": True}, "1 of 3 · 3 left"),
        (0, {"marks": 8}, "1 of 3 · 2 left"),
    ):
        viewer.review(ref=f"{run}/r{number}", reviewer="other", **review)
        at_rest(page, position)
    page.keyboard.type("m7\n")
    expect(page.locator("#receipt")).to_contain_text("now disputed")
    at_rest(page, "1 of 3 · 3 left")
    expect(page.locator(".pane .warning")).to_contain_text("marker: wrong (7); other: wrong (8)")
    expect(page.locator(".pane .tags")).to_contain_text("Disputed")
    assert viewer.ask("count", run=run, outcome="disputed")["replies"] == 1


def test_a_disputed_proof_is_not_called_unmarked_and_scorers_say_what_they_gave(viewer, home):
    proof = {"problem": 0, "marked_by": "judge", "outcome": "ungradable", "reference": None, "marks": 10.0}
    run = add_run(home, [proof, {"problem": 1, "correct": True, "other_verdicts": {"exact": "wrong"}}]).run_id
    for reviewer, marks in (("a", 8), ("b", 7)):
        viewer.review(ref=f"{run}/r0", reviewer=reviewer, marks=marks)
    results = viewer.ask("results", run=run)["html"]
    assert "1 reply is disputed" in results and "Nobody has marked" not in results
    said = viewer.ask("review", run=run, problem="sums/p1", ref=f"{run}/r1")["who_said_what"]
    assert said == "exact: wrong; mathmark: correct"


def test_an_audit_hides_what_the_machine_made_of_a_reply(page, viewer, home):
    run = proofs_to_review(page, viewer, home, "audit")
    [item, *_] = viewer.ask("audit-queue", run=run)["items"]
    [reply] = viewer.ask("audit", run=run, problem=item["problem"], ref=item["ref"])["problem"]["replies"]
    assert set(reply) == {"ref", "model", "sample", "pieces"} and set(*reply["pieces"]) == {"text"}
    for keys, position in (("r", "1 marked"), ("m5\n", "2 marked")):
        page.keyboard.type(keys)
        at_rest(page, position)
    [row] = query("FROM audited_scores WHERE run_id = ?", [run], home=home)
    assert (row["audited"], row["left_open"], row["estimate"]) == (2, 0, 0.75)


def test_a_bookmark_with_an_earlier_token_opens_its_reply_but_another_sites_link_does_not(page, viewer, home, tmp_path):
    proofs_to_review(page, viewer, home, "review")
    page.keyboard.press("ArrowRight")
    at_rest(page, "2 of 3")
    bookmark = page.url.replace(viewer.token, "earlier")
    page.goto(bookmark)
    expect(page.locator(".pane").first).to_contain_text("Row 2")
    assert viewer.token not in viewer.client.get(bookmark).text

    other = page.context.browser.new_page()
    other.goto(bookmark)
    expect(other.locator("body")).to_contain_text("Open the address")
    other.goto(viewer.address)
    other.goto(server.forwarding_page(bookmark, tmp_path).as_uri(), wait_until="commit")
    other.wait_for_url(bookmark)
    assert other.url == bookmark and not other.evaluate("document.body.dataset.own")
    other.reload()
    expect(other.locator(".pane").first).to_contain_text("Row 2")
    other.close()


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
