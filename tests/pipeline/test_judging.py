import json

import pytest

import mathmark
from support.loopback import NO_SUCH_MODEL
from support.workspace import MODEL, REPOSITORY, doubler, judgement, material_of, number_in

JUDGE, SECOND_JUDGE = "openai/judge", "gemini/judge-2"
BANK = REPOSITORY / "examples" / "university_bank.csv"


def test_a_bank_is_judged_with_stems_and_its_proofs_stay_out_of_accuracy(workspace):
    workspace.server.answer = lambda request: judgement(request, 4) if request.wants_json else r"So \boxed{4/5}."
    result = workspace.cli("run", "--model", MODEL, "--dataset", BANK, "--strategy", "scot", "--judge", SECOND_JUDGE)
    proofs = workspace.value("SELECT count(*) FROM problems WHERE marked_by = 'judge'")
    total = workspace.value("SELECT count(*) FROM problems")
    assert 0 < proofs < total and "Proofs and open questions" in result.stdout
    assert workspace.rows("SELECT correct, graded, ungradable FROM leaderboard") == [(1, total - proofs, proofs)]
    assert workspace.rows("SELECT marked, accepted FROM open_questions") == [(proofs, proofs)]
    # The judge gave 4 throughout; the grader's verdict stands wherever it has one.
    assert workspace.rows("SELECT DISTINCT outcome, final_answer FROM reasoning_scores ORDER BY 1") == [
        ("correct", 5),
        ("ungradable", 4),
        ("wrong", 1),
    ]
    asked = [request for request in workspace.server.requests if "exact variance of $X$" in request.prompt]
    assert "a repair takes" in asked[0].prompt
    assert {"stem", "rubric", "reference_solution"} <= material_of(asked[1]).keys()


def test_a_later_panel_reports_agreement_and_an_unusable_judge_gives_no_zero(workspace, caplog):
    workspace.evaluate(5)
    assert workspace.value("SELECT mean_mark FROM scot_scores WHERE dimension = 'step_validity'") is None

    def answer(request):
        if request.model == "judge":
            return judgement(request)
        number = number_in(request)
        if number == 1 or (number == 2 and len(request.messages) == 2):
            return judgement(request, mark=0)
        return judgement(request, mark=2, wrong_step=1) if number == 3 else judgement(request)

    workspace.server.answer = answer
    workspace.cli("judge", "--judge", JUDGE, "--judge", SECOND_JUDGE)
    assert len(workspace.server.requests) == 5 + 5 + (3 + 2 + 1 + 1 + 1)
    assert not any("true_value" in request.prompt or "15" in request.prompt for request in workspace.server.requests)
    assert workspace.rows("SELECT judge, step_validity FROM judgements WHERE status <> 'judged'") == [
        (SECOND_JUDGE, None)
    ]
    assert workspace.rows("SELECT DISTINCT replies, same_mark FROM judge_agreement") == [(4, 0.75)]
    assert workspace.value("SELECT mean_mark FROM scot_scores WHERE dimension = 'comprehension'") == pytest.approx(4.7)
    assert workspace.rows("SELECT error_type, replies, judged FROM error_type_counts") == [("broken_logic", 1, 5)]
    assert workspace.rows("SELECT replies FROM costs WHERE role = 'judge' ORDER BY 1") == [(5,), (8,)]
    doubts = dict(workspace.rows("SELECT source_row, doubts FROM review_queue JOIN results USING (response_id)"))
    assert "judges disagree" in doubts[3] and "grader disagree" in doubts[4] and "checker found false" in doubts[5]
    assert "judging itself" not in caplog.text

    workspace.server.answer = judgement
    workspace.cli("judge", "--judge", MODEL)
    assert "judging itself" in caplog.text
    assert workspace.value("SELECT count(*) FROM judgements") == 15


def test_a_judge_that_fails_neither_stays_on_the_panel_nor_erases_marks(workspace):
    workspace.evaluate(2)
    workspace.server.answer = lambda request: NO_SUCH_MODEL if request.model == "jduge" else judgement(request)
    workspace.cli("judge", "--judge", "openai/jduge", code=1)
    sent = len(workspace.server.requests)
    assert "judging" in workspace.cli("regrade", code=1).stderr and len(workspace.server.requests) == sent
    workspace.cli("judge", "--judge", JUDGE)
    assert workspace.rows("SELECT DISTINCT judge, status FROM judgements") == [(JUDGE, "judged")]

    workspace.server.answer = lambda request: NO_SUCH_MODEL
    workspace.cli("judge", "--judge", JUDGE, "--temperature", 0, code=1)
    assert workspace.rows("SELECT status FROM judgements") == [("judged",)] * 2
    assert workspace.value("SELECT replies FROM costs WHERE role = 'judge'") == 2


def test_a_rejected_proof_can_be_reviewed(workspace):
    workspace.server.answer = lambda request: judgement(request, 2, rubric_marks=1) if request.wants_json else "Clear."
    bank = workspace.write("bank.csv", "question,marks\nProve that 2n is even.,4\n")
    command = ["run", "--model", MODEL, "--dataset", bank, "--judge", JUDGE]
    workspace.cli(*command)
    workspace.cli("review", "export", "--out", "review.jsonl")
    row = json.loads((workspace.folder / "review.jsonl").read_text())
    assert workspace.rows("SELECT accepted, marks_awarded FROM open_questions") == [(0, 1)]
    assert "Prove that" in workspace.cli("review", "set", row["response_id"], "correct", "--reviewer", "first").stdout
    assert workspace.rows("SELECT accepted, marks_awarded FROM open_questions") == [(1, 4)]
    assert f"are in run {row['run_id']}" in workspace.cli(*command).stderr


def test_self_correction_never_shows_the_answer_and_is_reported_apart(workspace):
    def answer(request):
        number, attempt = number_in(request), len(request.messages) // 2
        return f"\\boxed{{{2 * number if attempt >= number - 501 else 0}}}"

    workspace.server.answer = answer
    [row] = workspace.evaluate(dataset=workspace.bank(4, first=501), self_correct=2).leaderboard
    assert row["accuracy"] == 0.25
    assert workspace.rows("SELECT attempt, count(*) FROM results GROUP BY 1 ORDER BY 1") == [(0, 4), (1, 3), (2, 2)]
    assert workspace.rows("SELECT first_try_accuracy, corrected_accuracy, correction_rate FROM self_correction") == [
        (0.25, 0.75, pytest.approx(2 / 3))
    ]
    assert not any(str(2 * number_in(request)) in str(request.messages) for request in workspace.server.requests)


def test_samples_agree_by_value_and_their_marks_have_a_spread(workspace):
    replies = iter([r"\boxed{2}", r"\boxed{\sqrt{4}}", r"\boxed{2.0}", r"\boxed{3}"])
    workspace.server.answer = lambda request: judgement(request) if request.wants_json else next(replies)
    workspace.evaluate(1, samples=4, judge=JUDGE)
    assert workspace.rows("SELECT samples, distinct_answers, agreement, mark_spread FROM problem_consistency") == [
        (4, 2, 0.5, pytest.approx(0.4))
    ]


def test_a_labeller_fills_only_what_the_user_left_out(workspace):
    labels = json.dumps({"subject": "Geometry", "problem_type": "conceptual", "tier": "advanced"})
    workspace.server.answer = lambda request: labels if request.wants_json else doubler(request)
    bank = workspace.write("bank.csv", "question,answer,subject\nDouble 1.,2,Finance\nDouble 2.,4,\n")
    workspace.evaluate(dataset=bank, labeller=JUDGE)
    assert workspace.rows("SELECT subject, subject_source, tier_source FROM problems ORDER BY source_row") == [
        ("Finance", "user", f"model:{JUDGE}"),
        ("Geometry", f"model:{JUDGE}", f"model:{JUDGE}"),
    ]


def test_calibration_gives_both_accuracies_and_their_f1(workspace):
    rows = [
        {"question": f"Double {n}.", "steps": ["One.", "Two."], "first_error": label}
        for n, label in enumerate([0, 1, 0, 1, None, -1])
    ]
    found = {0: 1, 1: 1, 2: 1, 4: 0, 5: 0}
    workspace.server.answer = lambda request: (
        judgement(request, wrong_step=found[number_in(request)]) if number_in(request) in found else "No idea."
    )
    [figures] = workspace.json("calibrate", workspace.write("steps.jsonl", rows), "--judge", JUDGE)
    assert (figures["first_error_accuracy"], figures["right_solution_accuracy"], figures["unusable"]) == (0.5, 1, 1)
    assert figures["f1"] == pytest.approx(2 / 3)

    bad = workspace.write("bad.jsonl", [rows[0] | {"first_error": 2}])
    assert "bad.jsonl, row 1" in workspace.cli("calibrate", bad, "--judge", JUDGE, code=2).stderr
    bad = workspace.write("bad.jsonl", [{"question": "", "steps": ["So 2."], "first_error": 0}])
    assert "row 1: it has no question" in workspace.cli("calibrate", bad, "--judge", JUDGE, code=2).stderr


def test_the_example_labels_match_the_step_checker():
    for line in (REPOSITORY / "examples" / "labelled_steps.jsonl").read_text().splitlines():
        row = json.loads(line)
        assert next((finding.step for finding in mathmark.check_steps(row["steps"])), None) == row["first_error"]
