import json
import re
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark.cli.report import export, report
from mathmark.cli.summaries import print_summary
from mathmark.errors import InputError
from mathmark.report import embedded, outline
from mathmark.report.export import report_items
from mathmark.report.marking import marked_pieces
from mathmark.report.source import Source
from mathmark.stages.summary import write_outputs
from mathmark.warehouse import queries
from mathmark.warehouse.runs import WHOLE_RUN
from mathmark.warehouse.store import RunStore
from support.warehouse import add_run, marked


@pytest.fixture
def written(home, tmp_path, report_on):
    return lambda *runs: report_on(home, runs, tmp_path / "report.html").read_text(encoding="utf-8")


def sections(page):
    return re.findall(r'<section id="([a-z-]+)"', page)


def browser_data(page):
    return json.loads(re.search(r'id="reply-data">(.*?)</script>', page)[1])


def test_a_filled_run_has_every_section_about_replies(written):
    page = written("filled")
    assert " ".join(sections(page)) == (
        "marks leaderboard pairwise heatmaps breakdown open-questions reasoning errors self-correction consistency "
        "scaling style length cost failures scorers suspect-references replies protocol"
    )
    assert "Guided by the reference" in page
    assert "<code>mathmark resume</code> asks again" in page


def test_sections_without_data_are_left_out(written):
    page = written("bare")
    assert sections(page) == ["leaderboard", "reasoning", "style", "replies", "protocol"]
    assert "not measured" not in page
    assert "is incomplete" not in page


def test_runs_of_one_model_are_told_apart_and_their_protocols_compared(written, home):
    for name, temperature in (("cold", 0), ("warm", 0.9)):
        protocol = {"models": {"model": {"temperature": temperature}}}
        add_run(home, marked("1", "0"), name=name, protocol=protocol)
    page = written("cold", "warm")
    assert "model (cold) is level with model (warm)" in page or "model (warm) is level with model (cold)" in page
    differences = page.partition('data-table="protocol-differences"')[2].partition("</table>")[0]
    assert re.findall(r'class="(?:name|code)">([^<]+)</td>', differences) == [
        *("model.temperature", "0"),
        *("model.temperature", "0.9"),
    ]


def test_a_provider_is_dropped_from_a_name_only_where_that_is_safe(written, home):
    models = ("one/twin", "two/twin", "lab/single")
    run = add_run(home, [{"problem": 0, "correct": True, "model": model} for model in models])
    assert browser_data(written(run.run_id))["entries"] == ["single", "one/twin", "two/twin"]


@pytest.mark.parametrize(
    ("sources", "is_shown"), [("rule rule user", False), ("rule user user", True), ("model:m model:m model:m", True)]
)
def test_labels_that_rules_guessed_are_left_out_unless_asked_for(home, sources, is_shown):
    labels = [
        {"subject": subject, "subject_source": source} for subject, source in zip("ABA", sources.split(), strict=True)
    ]
    run = add_run(home, [reply | label for reply, label in zip(marked("1", "0", "1"), labels, strict=True)])
    usual, asked = (
        [item for item in report_items(home, [run.run_id], None, with_guesses) if item.name == "by-subject"]
        for with_guesses in (False, True)
    )
    assert len(usual) == (2 if is_shown else 0) and len(asked) == 2
    assert all("guessed it, and may be wrong" in item.caveat for item in (*usual, *asked))
    listed = CliRunner().invoke(export, [run.run_id, "--list"], env={"MATHMARK_HOME": str(home.root)}).stdout
    assert ("by-subject" in listed) == is_shown


def test_the_end_of_a_run_asks_nothing_twice(home, monkeypatch, capsys):
    asked = Counter()
    execute = queries._with_enough_memory

    def counting(connection, sql, parameters):
        asked[sql] += 1
        return execute(connection, sql, parameters)

    run = add_run(home, [reply | {"marks": 2.0} for reply in marked("1", "0")])
    monkeypatch.setattr(queries, "_with_enough_memory", counting)
    print_summary(write_outputs(home, run), as_json=False)
    assert "2/4" in capsys.readouterr().out
    times = {
        view: sum(n for sql, n in asked.items() if f"FROM {view} " in sql) for view in ("paper_marks", "scot_scores")
    }
    assert times == {"paper_marks": 1, "scot_scores": 0}


def test_a_run_whose_calls_all_failed_says_so(written, home):
    run = add_run(home, [{"problem": 0, "outcome": "call_failed"}], status="incomplete")
    page = written(run.run_id)
    assert sections(page) == ["leaderboard", "failures", "replies", "protocol"]
    assert "is incomplete" in page and "The server did not answer." in page


def test_all_figures_of_a_growing_run_rest_on_the_same_replies(home, monkeypatch):
    run = add_run(home, marked("1", "0", "0"), status="incomplete", pending=[WHOLE_RUN], expected_replies=3)
    store = RunStore(home, run.run_id)
    first, *later = store.stored("verdicts")
    store.publish("verdicts", "mathmark", [first])

    def after_a_shard(*arguments):
        store.publish("verdicts", "later", later)
        return Source(*arguments)

    monkeypatch.setattr(outline, "Source", after_a_shard)
    with outline.opened(home, [run.run_id]) as source:
        assert source.leaderboard[0]["graded"] == len(source.view("problem_scores")) == 1
        assert "1 of 3" in source.caveats[run.run_id]


def test_a_probe_has_a_report_of_its_own(written, home):
    probe = {"model": "m", "problem_id": "p", "given": "a", "withheld": "b", "completion": "b"}
    probes = [
        probe | {"dataset": "sums", "is_control": False, "overlap": 1.0, "verbatim": True},
        probe | {"dataset": "fresh", "is_control": True, "overlap": 0.125, "verbatim": False},
    ]
    page = written(add_run(home, [], kind="probe", tables={"probes": probes}).run_id)
    assert sections(page) == ["contamination", "protocol"]
    assert "fresh (control)" in page and "12.5%" in page


@pytest.mark.parametrize(("limit", "value"), [("MAX_REPLIES", 5), ("MAX_CHARACTERS", 40)])
def test_past_its_size_the_browser_keeps_whole_problems_with_errors(written, home, monkeypatch, limit, value):
    monkeypatch.setattr(embedded, limit, value)
    run = add_run(home, marked(*"1110", model="a") + marked(*"1011", model="b"))
    page = written(run.run_id)
    kept = {problem["id"]: len(problem["replies"]) for problem in browser_data(page)["problems"]}
    assert kept == {"p1": 2, "p3": 2}
    assert "This page holds 4 of the 8 replies" in page
    assert ">3</a> / 4" in page


def test_a_problems_score_counts_the_samples_that_the_page_leaves_out(written, home, monkeypatch):
    monkeypatch.setattr(embedded, "MAX_REPLIES", 16)
    replies = marked("1" * 8 + "00", model="a") + marked("1" * 10, model="b")
    retry = {"problem": 0, "model": "a", "attempt": 1, "correct": True, "sample": 9}
    [problem] = browser_data(written(add_run(home, [*replies, retry]).run_id))["problems"]
    assert (len(problem["replies"]), problem["scores"], problem["disagree"]) == (
        16,
        [["a", 8, 10, 8], ["b", 10, 10, 10]],
        True,
    )


def test_a_pass_mark_says_who_passes_and_leaves_open_what_is_not_marked(home, tmp_path):
    proof = {"problem": 1, "model": "waiting", "outcome": "ungradable"}
    replies = [*marked("11", "10", model="good"), *marked("00", "01", model="poor"), *marked("11", model="waiting")]
    run = add_run(home, [reply | {"marks": 5.0} for reply in (*replies, proof, proof | {"sample": 1})])
    arguments = [run.run_id, "--pass-mark", "60%", "--out", str(tmp_path)]
    CliRunner().invoke(report, arguments, env={"MATHMARK_HOME": str(home.root)}, catch_exceptions=False)
    table = (tmp_path / "report.html").read_text().partition('data-table="marks"')[2].partition("</table>")[0]
    assert "At 60%" in table
    assert re.findall(r">(pass|fail|not decided)</td>\s*<td[^>]*>([^<]+)", table) == [
        ("pass", "1 of 2"),
        ("not decided", "0 of 2, 2 not decided"),
        ("fail", "0 of 2"),
    ]


def test_a_long_reply_keeps_its_start_and_its_answer(written, home):
    run = add_run(home, [{"problem": 0, "correct": True, "response": "Start " + "x" * 50_000 + " the answer"}])
    [piece] = browser_data(written(run.run_id))["problems"][0]["replies"][0]["pieces"]
    assert piece["text"].startswith("Start") and piece["text"].endswith("the answer")
    assert "30,017 characters left out" in piece["text"]


def test_a_long_reply_full_of_false_steps_stays_short_and_shows_its_end():
    ending = "Checking once more. " * 100 + "The answer is 7."
    response = "".join(f"Line {step}: so 2 + 2 = 5, {'and so on ' * 5}\n\n" for step in range(2000)) + ending
    findings = [{"step": step, "claim": "2 + 2 = 5", "true_value": "4"} for step in range(2000)]
    pieces = marked_pieces(response, findings, [], 20_000)
    assert pieces[-1]["text"].endswith(ending)
    assert len(json.dumps(pieces)) < 20_000
    assert "first 5 of the checker's 2,000 findings" in pieces[0]["text"]
    assert [piece["step"] for piece in pieces if "step" in piece] == [1, 2, 3, 4, 5]
    judgement = {"judge": "j", "step_comments": None, "step_verdicts": ["wrong"] * 2000, "first_wrong_step": 0}
    assert "20 of 2,000 faulty steps" in marked_pieces(response, [], [judgement], 20_000)[0]["text"]


def test_a_step_is_found_after_the_thinking_that_repeats_it():
    response = "<think>So 2 + 2 = 5.</think>First we add.\n\nSo 2 + 2 = 5.\n\nDone."
    shown = {"claim": "2 + 2 = 5", "true_value": "4", "kind": "calculation", "witness": "The left side comes to 4."}
    shown["rule"] = "arithmetic"
    pieces = marked_pieces(response, [{"step": 1, **shown}], [], 1000)
    assert pieces[1] == {"text": "So 2 + 2 = 5.", "step": 2, "claims": [[*shown.values()]], "notes": []}
    assert pieces[0]["text"].endswith("First we add.\n\n")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["So 1 = 2.", "\n\n", "\n", "<think>", "</think>", "$$", "😀", "1. "])).map("".join),
    st.sets(st.integers(0, 5), max_size=5),
)
def test_marking_loses_no_text_and_no_finding(response, steps):
    pieces = marked_pieces(response, [{"step": step, "claim": "1 = 2", "true_value": "1"} for step in steps], [], 10**6)
    assert "".join(piece["text"] for piece in pieces) == response
    assert {piece["step"] - 1 for piece in pieces if "step" in piece} == steps


def test_the_command_prints_where_it_wrote(home, tmp_path):
    def run(*arguments):
        environment = {"MATHMARK_HOME": str(home.root)}
        return CliRunner().invoke(report, ["bare", *arguments], env=environment, catch_exceptions=False).stdout

    assert Path(run().strip()).parent.parent == home.runs
    assert run("--out", str(tmp_path)) == f"{tmp_path / 'report.html'}\n"
    with pytest.raises(InputError, match="mathmark export"):
        run("--out", str(tmp_path / "report.pdf"))
    with pytest.raises(InputError, match="Cannot write"):
        run("--out", str(tmp_path / "report.html" / "inside.html"))
