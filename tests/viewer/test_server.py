"""The viewer's answers and guards, on a server that these tests start."""

import json
import socket
from dataclasses import replace

import psutil
import pytest
from click.testing import CliRunner

from mathmark.cli.view import view
from mathmark.datasets.bundles import store_in
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.viewer import browsing, narrowing
from mathmark.viewer.filters import Filters
from mathmark.viewer.snapshots import Snapshot
from mathmark.warehouse.layout import FORMAT_VERSION, run_files
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.queries import query
from mathmark.warehouse.runs import WHOLE_RUN, find_run, save_run
from mathmark.warehouse.store import RunStore
from support.viewer import Viewer
from support.warehouse import add_run, marked


@pytest.fixture(scope="module")
def filled(home):
    return find_run(home, "filled").run_id


def test_it_listens_on_loopback_alone(viewer):
    listening = [each for each in psutil.Process(viewer.process.pid).net_connections() if each.status == "LISTEN"]
    assert [f"http://{each.laddr.ip}:{each.laddr.port}" for each in listening] == [viewer.origin]
    assert viewer.origin.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("path", ["/", "/static/viewer.js", "/api/runs"])
def test_every_address_needs_the_token_and_our_own_host(viewer, path):
    def status(token, **headers):
        return viewer.client.get(path, params={"token": token} if token else {}, headers=headers).status_code

    assert [status(None), status("é" + viewer.token), status(viewer.token)] == [403, 403, 200]
    assert [status(viewer.token, host=host) for host in ("example.test", "localhost:9")] == [400, 200]


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "http://example.test"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
        {"content-type": "text/plain"},
    ],
)
def test_another_site_cannot_write(viewer, home, filled, headers):
    assert viewer.review(headers, ref=f"{filled}/r0", reviewer="a", correct=True).status_code == 403
    assert not run_files(home, "reviews", filled)


def test_mistakes_are_explained(viewer, filled, home, monkeypatch):
    answers = {
        "no such run": viewer.get("page", run="../x"),
        "start: Input should be greater": viewer.get("page", run=filled, start=-1),
        "no such reply": viewer.get("review", run=filled, problem="sums/p0", ref=f"{filled}/none"),
        "has no reply": viewer.review(ref=f"{filled}/none", reviewer="a", correct=True),
        "reviewer: String should have": viewer.review(ref=f"{filled}/r0", reviewer=" ", correct=True),
        "carries no marks": viewer.review(ref=f"{filled}/r0", reviewer="a", marks=1),
    }
    for message, response in answers.items():
        assert response.status_code == 400 and message in response.json()["error"]
    monkeypatch.setenv("MATHMARK_HOME", str(home.root))
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port 0"):
        CliRunner().invoke(view, ["--port", str(taken.getsockname()[1])], catch_exceptions=False)


@pytest.mark.parametrize(
    ("filters", "condition"),
    [
        ({}, "true"),
        ({"model": "small", "outcome": "not_right", "counted": 1}, "model = 'small' AND NOT correct AND attempt = 0"),
        ({"subject": "Unlabelled", "length_level": "1"}, "subject IS NULL"),
        ({"error": "unit_confusion", "level": "2"}, "list_contains(error_types, 'unit_confusion') AND level = 2"),
        ({"word": ["Rectangle", "boxed{85}"]}, "contains(response, 'boxed{85}')"),
        ({"word": ["') OR true --"]}, "false"),
        ({"error": "false_calculation"}, "first_wrong_step = 1"),
        (
            {"disagree": 1},
            """problem_id IN (SELECT problem_id FROM problem_scores WHERE run_id = $1
                GROUP BY 1 HAVING count(DISTINCT hits / tries) > 1)""",
        ),
        ({"row": 31}, "source_row = 31"),
        ({"number": 31, "first": 1}, "source_row = 31 AND attempt = 0"),
        ({"word": ["p1"]}, "problem_id = 'p1'"),
        (
            {"error": "any_false_working", "outcome": "correct"},
            "(run_id, response_id) IN (SELECT (run_id, response_id) FROM reasoning_scores "
            "WHERE right_answer_false_working)",
        ),
        *(
            (
                {"model": "small", name: "large"},
                f"""model = 'small' AND problem_id IN (SELECT problem_id FROM problem_scores WHERE run_id = $1
                    GROUP BY 1 HAVING sum(hits / tries) FILTER (model = 'small')
                        {sign} sum(hits / tries) FILTER (model = 'large'))""",
            )
            for name, sign in [("beats", ">"), ("trails", "<")]
        ),
    ],
)
def test_pages_hold_what_sql_finds(viewer, home, filled, filters, condition):
    expected = query(
        f"""SELECT run_id || '/' || response_id AS ref, problem_id FROM results
        LEFT JOIN panel_marks USING (run_id, response_id) WHERE run_id = $1 AND {condition} ORDER BY source_row""",
        [filled],
        home=home,
    )
    pages = [viewer.ask("page", run=filled, start=start, size=30, **filters) for start in (0, 30)]
    problems = [problem for page in pages for problem in page["problems"]]
    assert [problem["id"] for problem in problems] == list(dict.fromkeys(row["problem_id"] for row in expected))
    matching = {reply["ref"] for problem in problems for reply in problem["replies"] if reply["matches"]}
    assert matching == {row["ref"] for row in expected}
    assert [page["more"] for page in pages] == [len(problems) > 30, False]
    assert viewer.ask("count", run=filled, **filters) == {"problems": len(problems), "replies": len(expected)}


@pytest.mark.parametrize("stored", [FORMAT_VERSION, 1], ids=["from the files", "through the views"])
def test_a_page_past_the_first_problems_is_found_in_the_whole_run(home, monkeypatch, stored):
    monkeypatch.setattr(narrowing, "stored_format", lambda home: stored)
    run = add_run(home, marked(*"1" * 9, "0", "1", "0"))
    monkeypatch.setattr(browsing, "_FARTHEST_LOOK", 5)
    snapshot = Snapshot.of(home, [run.run_id])
    pages = [browsing.page(snapshot, Filters(outcome="wrong"), start, 1) for start in (0, 1)]
    assert [(page["problems"][0]["id"], page["more"]) for page in pages] == [("p9", True), ("p11", False)]


def test_a_reply_comes_with_its_pictures_code_findings_and_marks(viewer, home):
    (store_in(home.raw) / "a.png").parent.mkdir(parents=True, exist_ok=True)
    (store_in(home.raw) / "a.png").write_bytes(b"png")
    finding = {"step": 0, "claim": "x = 2x", "true_value": "", "kind": "identity", "witness": "At x = 1 they differ."}
    call = {
        "response_id": "r0",
        "turn": 0,
        "position": 0,
        "tool": "python",
        "arguments": '{"code": "1"}',
        "result": "1",
    }
    reply = {"problem": 0, "correct": True, "images": ["a.png"], "bonus_marks": 2.0, "findings": [finding]}
    run = add_run(home, [reply, {"problem": 1, "correct": True, "marks": 3.0}], tables={"tool_calls": [call]}).run_id
    problem = viewer.ask("whole", run=run, problem="sums/p0", ref=f"{run}/r0")
    [reply] = problem["replies"]
    assert problem["pictures"] == {"a.png": "data:image/png;base64,cG5n"}
    assert reply["pieces"][0]["claims"] == [["x = 2x", "", "identity", "At x = 1 they differ.", None]]
    assert (reply["tools"], reply["earned"]["marks_awarded"], problem["marks"]) == (["1\n→ 1"], 2, 2)
    assert viewer.ask("outline", run=run)["menus"]["error"][:1] == reply["errors"] == ["false_identity"]
    assert viewer.ask("count", run=run, error="false_identity")["replies"] == 1
    assert viewer.ask("figures", run=run)["entries"][0]["mark"] == "3/3"


def test_a_reviewer_is_told_when_another_disagrees(viewer, home):
    run = add_run(home, marked("1")).run_id
    given = [{"reviewer": "a", "correct": True}, {"reviewer": "b", "correct": False}]
    assert [viewer.review(ref=f"{run}/r0", **each).json()["disputed"] for each in given] == [False, True]
    assert [item["ref"] for item in viewer.ask("queue", run=run)["items"]] == [f"{run}/r0"]
    assert not viewer.review(ref=f"{run}/r0", settles=True, **given[1]).json()["disputed"]


def test_a_long_reply_is_sent_whole(viewer, home):
    text = "Start. " + "Let me think again. " * 6000 + "The end."
    run = add_run(home, [{"problem": 0, "correct": True, "response": text, "reasoning": text}]).run_id
    [reply] = viewer.ask("whole", run=run, problem="sums/p0", ref=f"{run}/r0")["replies"]
    assert reply["pieces"] == [{"text": text}] and reply["thinking"] == text


def test_a_run_in_progress_shows_each_shard_as_it_comes(viewer, home):
    replies = [reply | {"cost_usd": 0.5} for reply in marked("1", "0", "0", "1")]
    run = add_run(home, replies, status="incomplete", pending=[WHOLE_RUN], expected_replies=4)
    store, stored = RunStore(home, run.run_id), {}
    for table in ("responses", "verdicts"):
        stored[table] = store.stored(table)
        store.keep_only(table, "", [])

    def publish(number):
        store.publish("responses", f"live-{number}", stored["responses"][2 * number : 2 * number + 2])
        store.publish("verdicts", f"main-live-{number}", stored["verdicts"][2 * number : 2 * number + 2])

    def seen():
        [state], figures = viewer.ask("runs", run=run.run_id)["runs"], viewer.ask("figures", run=run.run_id)
        listed = [problem["id"] for problem in viewer.ask("page", run=run.run_id)["problems"]]
        return state["status"], figures["replies"], figures["cost"], bool(figures["caveat"]), listed

    with exclusive(home, run.run_id):
        assert seen() == ("running", 0, None, True, [])
        publish(0)
        assert seen() == ("running", 2, 1.0, True, ["p0", "p1"])
    publish(1)
    assert seen()[:3] == ("incomplete", 4, 2.0)
    assert viewer.ask("problem", run=run.run_id, problem="sums/p3")["replies"][0]["outcome"] == "correct"
    save_run(home, replace(run, status="complete", pending=[]))
    assert seen() == ("complete", 4, 2.0, False, ["p0", "p1", "p2", "p3"])


def test_reviews_reach_the_runs_report_and_summary_when_the_viewer_stops(tmp_path):
    home = Home.at(tmp_path)
    run = add_run(home, marked("1", "0", marks=2.0))
    with Viewer(home, "latest", "--pass-mark", "75") as viewer:
        assert ">fail<" in viewer.ask("results", run=run.run_id)["html"]
        assert viewer.ask("count", run=run.run_id, outcome="wrong")["replies"] == 1
        assert viewer.address.endswith(f"&run={run.run_id}")
        assert viewer.review(ref=f"{run.run_id}/r1", reviewer="marker", correct=True, note="Same.").status_code == 200
        assert ">pass<" in viewer.ask("results", run=run.run_id)["html"]
        assert viewer.ask("count", run=run.run_id, outcome="wrong")["replies"] == 0
    assert json.loads((home.runs / run.run_id / "summary.jsonl").read_text())["accuracy"] == 1
    assert "Reviewed by marker: Same." in (home.runs / run.run_id / "report.html").read_text()
