import asyncio
import csv
import io
import json

import duckdb
import pytest

import mathmark
from support.loopback import BAD_KEY, Loopback, Says
from support.workspace import MODEL, doubler, number_in

GEMINI = "gemini/gemini-4-hydrogen"


def test_both_sdks_give_the_known_share_and_every_reply_is_kept(workspace):
    bank = workspace.bank(20)
    result = workspace.cli("run", "--model", MODEL, "--model", GEMINI, "--dataset", bank)
    assert result.stdout.count("75.0% (53.1 to 88.8)") == 2
    assert {request.api for request in workspace.server.requests} == {"openai", "gemini"}
    assert workspace.rows("SELECT problems, correct, wrong FROM leaderboard") == [(20, 15, 5)] * 2
    # Only the replies with a slip show any working.
    assert workspace.rows("SELECT right_answer_false_working, right_answers FROM false_working") == [(3, 3)] * 2
    for row in mathmark.query("FROM responses"):
        assert "Double" in row["request"] and row["finish_reason"] == "stop" and row["created_at"]
        assert min(row["input_tokens"], row["output_tokens"], row["latency_s"], row["cost_usd"]) > 0

    [run] = workspace.json("runs")
    assert run["status"] == "complete"
    assert len(run["protocol"]["datasets"]["doubles"]["sha256"]) == 64
    assert "{problem}" in run["protocol"]["strategies"]["cot"]["template"]
    assert run["protocol"]["scorers"]["mathmark"] and run["protocol"]["packages"]["openai"]
    folder = workspace.home / "runs" / run["run_id"]
    assert str(folder / "report.html") in result.stderr and (folder / "report.html").exists()
    assert [json.loads(line)["accuracy"] for line in (folder / "summary.jsonl").read_text().splitlines()] == [0.75] * 2
    assert not [path for path in workspace.home.rglob("*.*") if path.is_file() and b"never-to-be" in path.read_bytes()]

    with duckdb.connect(workspace.home / "warehouse" / "warehouse.duckdb") as client:
        assert client.sql("SELECT count(*), avg(correct::INT) FROM results").fetchall() == [(40, 0.75)]
    log = list(csv.DictReader(io.StringIO(workspace.cli("errors", "--format", "csv").stdout)))
    assert (len(log), log[0]["question"], log[0]["reference"], log[0]["extracted"]) == (10, "Double 4.", "8", "9")
    assert len(workspace.cli("errors", "--format", "jsonl").stdout.splitlines()) == 10
    assert "7 + 8 = 16 (it is 15)" in workspace.cli("results").stdout
    assert json.loads(workspace.cli("sql", "SELECT 1 AS one", "--format", "json").stdout) == [{"one": 1}]


def test_a_repeat_is_free_and_anything_that_shapes_a_reply_is_not(workspace):
    def requests_for(**options):
        before = len(workspace.server.requests)
        assert workspace.evaluate(4, **options).complete
        return len(workspace.server.requests) - before

    assert [requests_for(), requests_for(concurrency=2)] == [4, 0]
    assert workspace.rows("SELECT from_cache, spent_usd > 0 FROM costs ORDER BY 1") == [(0, True), (4, False)]
    assert requests_for(model=["openai/other", MODEL], samples=2) == 12
    assert [requests_for(temperature=0), requests_for(new_replies=True)] == [4, 4]
    with Loopback(doubler) as elsewhere:
        assert (requests_for(base_url=elsewhere.openai_url), len(elsewhere.requests)) == (0, 4)


def test_each_outcome_is_counted_and_a_stopped_model_leaves_the_others_to_finish(workspace):
    replies = {
        1: Says(r"\boxed{2}", finish="length"),
        2: Says("We start from 4 and", finish="length"),
        3: Says("", finish="refusal"),
        4: "I am not sure how to go on.",
    }
    workspace.server.answer = lambda request: (
        BAD_KEY if request.model == "locked" else replies.get(number_in(request), r"\boxed{0}")
    )
    rows = [{"question": f"Double {n}.", "answer": str(2 * n) * (n < 6)} for n in range(1, 7)]
    command = ["run", "--model", MODEL, "--model", "openai/locked", "--dataset", workspace.write("bank.jsonl", rows)]
    result = workspace.cli(*command, code=1)
    assert "OPENAI_API_KEY" in result.stderr and "mathmark resume" in result.stderr
    counts = "accuracy, correct, truncated, refused, no_answer, wrong, ungradable, call_failed, cut_off"
    assert workspace.rows(f"SELECT {counts} FROM leaderboard ORDER BY model") == [
        (0.2, 1, 1, 1, 1, 1, 1, 0, 2),
        (None, 0, 0, 0, 0, 0, 0, 6, 0),
    ]

    workspace.server.answer, sent = doubler, len(workspace.server.requests)
    workspace.cli(*command)
    assert len(workspace.server.requests) - sent == 6
    assert workspace.rows("SELECT status, (SELECT count(*) FROM verdicts) FROM runs") == [("complete", 12)]


def test_an_experiment_file_sets_each_model_and_runs_inside_an_event_loop(workspace):
    workspace.bank(4, "study/doubles.jsonl")
    workspace.bank(3, "study/solved.jsonl", first=3)
    workspace.write("study/prompt.txt", "Q: {problem} \\frac{a}{b}\nA:")
    experiment = workspace.write(
        "study/trial.toml",
        """
        datasets = ["doubles.jsonl"]
        strategies = [
            { name = "published", template_file = "prompt.txt", system = "Be brief." },
            { name = "few-shot", shots = 2, examples = "solved.jsonl" },
        ]
        models = [{ name = "openai/m", label = "cold", temperature = 0 }, { name = "openai/m", label = "plain" }]
        """,
    )

    async def notebook_cell():
        return mathmark.evaluate(experiment)

    summary = asyncio.run(notebook_cell())
    assert summary.complete and len(summary.leaderboard) == 4 and summary.report.exists()
    assert workspace.value("SELECT name FROM runs") == "trial"
    requests = workspace.server.requests
    assert (
        sorted(str(request.body.get("temperature", "unsent")) for request in requests) == ["0.0"] * 8 + ["unsent"] * 8
    )
    to_the_letter = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Q: Double 1. \\frac{a}{b}\nA:"},
    ]
    assert to_the_letter in [request.messages for request in requests]
    few_shot = [request for request in requests if "solved problems" in request.prompt]
    assert len(few_shot) == 8
    for request in few_shot:
        assert (request.prompt.count("Solution:"), request.prompt.count(f"Double {number_in(request)}.")) == (2, 1)


@pytest.mark.parametrize("model", [MODEL, GEMINI])
def test_tool_turns_are_stored_bounded_and_cached(workspace, model):
    def answer(request):
        number, last = number_in(request), request.messages[-1]
        if last["role"] == "tool" and number == 1:
            return f"\\boxed{{{last['content']}}}"
        expression = "2*1" if number == 1 else "__import__('os').getpid()"
        return Says(tool_calls=[("evaluate", {"expression": expression})])

    workspace.server.answer = answer
    first = workspace.evaluate(2, model=model, strategy="tools", max_turns=3)
    assert workspace.rows("SELECT outcome FROM results ORDER BY source_row") == [("correct",), ("truncated",)]
    assert workspace.rows("SELECT turn, left(result, 5) FROM tool_calls ORDER BY ALL") == [
        (0, "2"),
        (0, "Error"),
        (1, "Error"),
    ]
    again = workspace.evaluate(2, model=model, strategy="tools", max_turns=3)
    assert len(workspace.server.requests) == 5
    assert first.leaderboard[0]["cost_usd"] == pytest.approx(again.leaderboard[0]["cost_usd"])


def test_a_dry_run_sends_nothing_and_a_budget_stops_cleanly(workspace):
    workspace.server.answer = lambda request: Says(doubler(request), input_tokens=0, output_tokens=100)
    run = ["run", "--model", MODEL, "--dataset", workspace.bank(10), "--price", "0,1000", "--max-tokens", 100]
    rows = workspace.json(*run, "--judge", GEMINI, "--dry-run")
    assert [(row["role"], row["requests"], row["cached"]) for row in rows] == [("solver", 10, 0), ("judge", 10, 0)]
    assert rows[0]["max_cost_usd"] == pytest.approx(1.0) and not workspace.server.requests

    assert "budget" in workspace.cli(*run, "--budget", 0.45, code=1).stderr
    assert len(workspace.server.requests) == 4
    assert "40.0%" in workspace.cli(*run, "--dry-run").stdout
    assert workspace.json("resume", "--budget", 2)[0]["cost_usd"] == pytest.approx(1.0)
    assert len(workspace.server.requests) == 10
    assert workspace.json("cache", "show")[0]["replies"] == 10
    workspace.cli("cache", "prune", "--model", MODEL)
    assert workspace.json("cache", "show") == []


def test_a_batch_run_costs_half(workspace):
    [live] = workspace.evaluate(4).leaderboard
    [batched] = workspace.evaluate(4, batch=True, new_replies=True).leaderboard
    assert [request.in_batch for request in workspace.server.requests] == [False] * 4 + [True] * 4
    assert (batched["accuracy"], batched["cost_usd"]) == (0.75, pytest.approx(live["cost_usd"] / 2))


def test_the_probe_tells_a_memorised_set_from_the_control(workspace):
    texts = [
        f"A baker sells {n} loaves on each weekday and twice as many on Sundays. How many in a week?" for n in (3, 5)
    ]
    bank = workspace.write("seen.jsonl", [{"question": text, "answer": "1"} for text in texts])
    workspace.server.answer = lambda request: next((text for text in texts if text[:25] in request.prompt), "Zzz")
    seen, control = workspace.json("probe", "--model", MODEL, "--dataset", bank, "--limit", 5)
    assert (seen["problems"], seen["overlap"], seen["verbatim"]) == (2, 1, 1)
    assert (control["is_control"], control["overlap"], control["verbatim"]) == (True, 0, 0)
    assert not any("in a week" in request.prompt for request in workspace.server.requests)


def test_rejected_rows_are_stored_and_a_bad_file_leaves_no_run(workspace):
    bad = workspace.write("bad.csv", "colour,size\nred,3\n")
    assert "--column" in workspace.cli("run", "--model", MODEL, "--dataset", bad, code=2).stderr
    assert workspace.json("runs") == []
    workspace.evaluate(dataset=workspace.write("bank.csv", "question,answer\nDouble 1.,2\n,4\nDouble 1.,2\n"))
    assert [row["source_row"] for row in workspace.json("errors", "--rejected")] == [3, 4]
