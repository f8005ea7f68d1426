from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

import mathmark
from mathmark.datasets.imports import read_replies
from mathmark.datasets.records import RejectedRow
from mathmark.datasets.specs import FileSpec
from mathmark.errors import InputError
from support.banks import load_bank, write_file

LOGS = Path(__file__).parent / "logs"
SIZE = 20


def question(n):
    return f"What is {n} squared?"


@pytest.fixture
def squares(tmp_path):
    rows = [{"id": f"sq-{n}", "question": question(n), "answer": n * n} for n in range(SIZE)]
    return load_bank(write_file(tmp_path / "squares.jsonl", rows))


@pytest.fixture
def replies(tmp_path):
    def read(content, problems=None, join="auto", **options):
        path = write_file(tmp_path / ("replies.csv" if isinstance(content, str) else "replies.jsonl"), content)
        return list(read_replies(FileSpec(source=str(path), **options), problems, join=join))

    return read


def reasons(found):
    return {row.source_row: row.reason for row in found if isinstance(row, RejectedRow)}


@pytest.mark.parametrize(
    "cells",
    [
        lambda n: {"id": f"SQ-{n}"},
        lambda n: {"index": n},
        lambda n: {"index": n + 1},
        lambda n: {"id": n + 1, "gold": f"{n * n}.0"},
        lambda n: {"Question": f"Q{n + 1}"},
        lambda n: {"question": question(n).replace(" ", "\xa0 ")},
        lambda n: {"index": 7, "question": question(n)},
        lambda n: {"prompt": f"Q: {question(3)}\nA: 9\n\nQ: {question(n)} Think first.\nA:"},
        lambda n: {"prompt": [{"role": "system", "content": "Hi"}, {"role": "user", "content": question(n)}]},
    ],
)
def test_each_reply_meets_its_own_problem(replies, squares, cells):
    found = replies([{**cells(n), "response": n * n} for n in reversed(range(SIZE))], squares)
    assert [reply.problem for reply in found] == squares.problems[::-1]


@pytest.mark.parametrize("base", [0, 1])
def test_references_settle_where_numbering_starts(replies, squares, base):
    found = replies([{"no": n + base, "reference": n * n, "response": "?"} for n in (4, 5, 9)], squares)
    assert [reply.problem.reference for reply in found] == ["16", "25", "81"]


def test_numbers_that_nothing_confirms_need_the_users_word(replies, squares, caplog):
    rows = [{"no": n, "response": "?"} for n in (4, 5)]
    with pytest.raises(InputError, match="pass --join id or --join row"):
        replies(rows, squares)
    assert [reply.problem.reference for reply in replies(rows, squares, "row")] == ["9", "16"]
    assert "'no' as row numbers from 1" in caplog.text


def test_row_order_is_used_only_for_a_whole_data_set(replies, squares):
    rows = [{"response": n} for n in range(SIZE)]
    assert [reply.problem for reply in replies(rows, squares)] == squares.problems
    with pytest.raises(InputError, match="cannot be lined up"):
        replies(rows[1:], squares)


def test_numeric_ids_that_are_off_by_one_are_not_taken_as_ids(replies, tmp_path):
    rows = [{"id": n, "question": question(n), "answer": n * n} for n in range(5)]
    bank = load_bank(write_file(tmp_path / "bank.jsonl", rows))
    found = replies([{"id": n + 1, "response": "?"} for n in range(5)], bank)
    assert [reply.problem for reply in found] == bank.problems


@pytest.mark.parametrize(
    "cells", [lambda n: {"index": n, "reference": n + 500}, lambda n: {"question": f"What is {n} cubed?"}]
)
def test_another_data_sets_replies_are_refused(replies, squares, cells):
    with pytest.raises(InputError, match="cannot be lined up"):
        replies([{**cells(n), "response": "?"} for n in range(SIZE)], squares)


def test_numbering_that_slips_late_is_refused(replies, squares):
    rows = [{"index": n % 10, "reference": (n % 10) ** 2, "response": "?"} for n in range(1100)]
    rows += [{"index": n, "reference": (n + 1) ** 2, "response": "?"} for n in range(10, SIZE)]
    with pytest.raises(InputError, match="from row 1101 on"):
        replies(rows, squares)


def test_rejected_and_repeated_problems_keep_their_places(replies, tmp_path):
    text = "question,answer\nAdd 1 and 1.,2\n,9\nAdd 1 and 1.,2\nAdd 2 and 2.,4\n"
    found = replies(
        [{"row": n, "response": "?"} for n in (1, 2, 3, 4)], load_bank(write_file(tmp_path / "b.csv", text))
    )
    assert list(reasons(found)) == [2]
    assert [(found[n].problem.reference, found[n].sample) for n in (0, 2, 3)] == [
        ("2", 0),
        ("2", 1),
        ("4", 0),
    ]


def test_a_question_with_more_to_it_is_another_problem(replies, tmp_path):
    bank = load_bank(write_file(tmp_path / "b.csv", "question,answer\nWork out 12 + 2,14\n"))
    found = replies([{"question": f"Work out 12 + {n}", "response": "?"} for n in ("2", "25", "2 + 1")], bank)
    assert list(reasons(found)) == [2, 3]


def test_a_file_can_bring_the_answers_that_its_data_set_lacks(replies, tmp_path):
    bank = load_bank(write_file(tmp_path / "b.csv", "id,question\nA,Add 1 and 1.\n"))
    (reply,) = replies("id,reference,response\nA,2,3\n", bank)
    assert (reply.problem.reference, reply.problem.marked_by) == ("2", "rules")


def test_problems_from_the_file_have_the_data_sets_ids(replies, squares):
    found = replies([{"problem": question(n), "answer": n * n, "output": "?"} for n in range(SIZE)])
    assert [reply.problem.problem_id for reply in found] == [p.problem_id for p in squares.problems]


def test_without_questions_the_number_stands_in(replies):
    found = replies("Question,Answer,Correct answer,Match\n1,5,5,1\n2,,6,0\n")
    assert [(r.problem.question, r.problem.reference, r.text, r.correct) for r in found] == [
        ("1", "5", "5", True),
        ("2", "6", "", False),
    ]
    assert found[0].problem.subject is None


@pytest.mark.parametrize(
    ("text", "message"),
    [("question,answer\nAdd 1 and 1.,2\n", "--column response=HEADER"), ("id,response\n1,2\n", "--dataset")],
)
def test_a_missing_column_is_not_guessed(replies, text, message):
    with pytest.raises(InputError, match=message):
        replies(text)


def test_a_replys_details_are_kept(replies, caplog):
    header = "reference;response;model;is_correct;reward;step scores;finish_reason;completion_tokens;error"
    first, second = replies(f"{header}\n2;2;m;WAHR;-0,5;[0.9, 0.25];MAX_TOKENS;12;\n2;;m;maybe;;;;;timed out")
    assert (first.answered_by, first.correct, first.reward, first.step_scores) == ("m", True, -0.5, (0.9, 0.25))
    assert (first.finish_reason, first.output_tokens, first.error) == ("length", 12, None)
    assert (second.correct, second.error) == (None, "timed out")
    assert "row 3: 'maybe': the correct could not be read" in caplog.text


def test_samples_are_numbered_and_never_doubled(replies):
    rows = [("a", 1), ("a", ""), ("A", ""), ("b", ""), ("a", 1), ("a", 0)]
    found = replies([{"id": 1, "answer": 2, "response": "2", "model": m, "sample": s} for m, s in rows])
    assert [reply.sample for reply in found[:4]] == [1, 0, 2, 0]
    assert list(reasons(found)) == [5, 6]


def test_a_list_of_replies_is_a_list_of_samples(replies):
    row = {"question": "Add 1 and 1.", "gt": "2", "responses": ["2", "3"], "score": [True, False]}
    found = replies([row | {"reward": [0.5, 0.1]}, row | {"reward": [0.5]}, {"question": "Why?"}])
    assert [(r.text, r.sample, r.correct, r.reward) for r in found[:2]] == [
        *[("2", 0, True, 0.5), ("3", 1, False, 0.1)]
    ]
    assert reasons(found) == {2: "has 2 responses but 1 values for reward", 3: "has no response"}


@pytest.mark.parametrize("header", ["gold", "target", "ground_truth"])
def test_the_models_own_answer_is_never_the_reference(replies, header):
    (reply,) = replies([{"final_answer": "3", "answer": "3", header: "2", "response": "It is 3."}])
    assert reply.problem.reference == "2"


def test_a_stray_line_is_not_a_reply(replies):
    assert reasons(replies("id,reference,response\n1,2,2\nend of export\n")) == {
        3: "has no question, reference or response"
    }


def test_a_conversation_gives_its_question_and_last_reply(replies):
    chat = [{"role": "user", "content": "Add 1 and 1."}, {"role": "assistant", "content": "2"}]
    (reply,) = replies([{"messages": chat, "answer": "2"}])
    assert (reply.problem.question, reply.text) == ("Add 1 and 1.", "2")


def test_replies_of_a_clipped_export_that_stop_in_their_working_are_cut_off(replies):
    whole = ["9", r"$\frac{1}{2}$", "The least value is 50.", "Add them up.\n\nSo $\\boxed{7}$."]
    cut = ["First we find the total, which is 7", "We add.\nThe first part is 7."]
    rows = [{"reference": "7", "response": f"{text}..."} for text in whole + cut]
    assert [(reply.text, reply.finish_reason) for reply in replies(rows)] == [
        *[(text, None) for text in whole],
        *[(text, "length") for text in cut],
    ]
    assert replies([*rows, {"reference": "7", "response": "7"}])[0].text == "9..."


def test_date_serials_are_reported_once_and_never_decoded(replies, caplog):
    found = replies("reference,response\n3/2,45718\n45123,45123\n1,45000\n1/4,4-Jan\n")
    assert [reply.text for reply in found] == ["45718", "45123", "45000", "4-Jan"]
    (warning,) = caplog.messages
    assert "2 rows (2: '45718', 5: '4-Jan')" in warning


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect_logs(name):
    found = list(read_replies(FileSpec(source=str(LOGS / name))))
    assert [(r.problem.reference, r.sample, r.correct, r.finish_reason) for r in found] == [
        (reference, sample, correct, finish_reason)
        for sample in (0, 1)
        for reference, correct, finish_reason in [
            *[
                ("42", True, "stop"),
                (r"\frac{1}{6}", False, "stop"),
                ("5", True, "length"),
                ("81", None, None),
            ]
        ]
    ]
    first = found[0]
    assert (first.text, first.reasoning) == ("6 * 7 = 42.\nANSWER: 42", "Six sevens.")
    assert (first.answered_by, first.output_tokens, first.problem.level) == ("openai-api/toy/toy", 9, 1)
    assert first.problem.question.startswith("Six crates")
    assert "the toy server refuses this one" in found[3].error


def test_a_cut_inspect_log_is_refused(tmp_path):
    (tmp_path / "cut.eval").write_bytes((LOGS / "inspect.eval").read_bytes()[:900])
    with pytest.raises(InputError, match="not a whole Inspect log"):
        read_replies(FileSpec(source=str(tmp_path / "cut.eval")))


def test_lm_eval_logs_give_each_reply_once(caplog):
    found = list(read_replies(FileSpec(source=str(LOGS / "lm_eval_samples.jsonl"))))
    assert [(reply.problem.reference, reply.sample) for reply in found] == [
        (reference, sample) for reference in ("42", r"\frac{1}{6}", "5") for sample in (0, 1)
    ]
    assert (found[0].text, found[4].problem.subject) == ("6 * 7 = 42.\nANSWER: 42", "Number Theory")
    assert "taken from 'strict-match'" in caplog.text


def test_lm_eval_verdicts_and_likelihoods(replies):
    sample = {"doc_id": 0, "doc": {"q": "?"}, "target": "2", "metrics": ["acc"], "acc": 1.0}
    sample["arguments"] = {"gen_args_0": {"arg_0": "Add 1 and 1."}}
    (reply,) = replies([sample | {"resps": [["2"]]}])
    assert (reply.problem.question, reply.problem.reference, reply.correct) == ("Add 1 and 1.", "2", True)
    with pytest.raises(InputError, match="Only generate_until"):
        replies([sample | {"resps": [[["-1.5", "False"]], [["-0.2", "True"]]]}])


def test_finish_reasons_mean_what_they_do_in_a_live_call(replies):
    words = ["CONTINUATION", "model_context_window_exceeded", "BLOCKLIST", "unknown", "abort"]
    found = replies([{"answer": 1, "response": "So far \\boxed{1}", "finish_reason": word} for word in words])
    assert [reply.finish_reason for reply in found] == ["length", "length", "refusal", None, None]
    assert [reply.error for reply in found] == [None] * 4 + ["The provider broke off the reply (abort)."]


def test_a_reply_that_became_a_date_in_a_workbook_still_counts(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["answer", "response"])
    book.active.append(["4/3", datetime(2025, 3, 4)])
    book.save(path := tmp_path / "replies.xlsx")
    assert [reply.text for reply in read_replies(FileSpec(source=str(path)))] == ["2025-03-04"]


def test_a_gap_in_the_marks_stops_an_import(tmp_path):
    path = write_file(tmp_path / "a.csv", "question,answer,marks,response\nHalve 2.,1,,1\nHalve 4.,2,3,2\n")
    with pytest.raises(InputError, match="row 2: the marks are missing"):
        list(read_replies(FileSpec(source=str(path)), for_run=True))


def test_many_replies_set_aside_stop_an_import_unless_every_problem_has_one(tmp_path, squares):
    def imported(numbers):
        path = write_file(tmp_path / "a.jsonl", [{"question": question(n), "response": "1"} for n in numbers])
        return list(read_replies(FileSpec(source=str(path)), squares, for_run=True))

    assert len(reasons(imported(range(3 * SIZE)))) == 2 * SIZE
    with pytest.raises(InputError, match="39 of 40 rows were set aside"):
        imported(range(SIZE - 1, SIZE + 39))


def test_the_column_of_clusters_may_be_the_data_sets_alone(workspace):
    bank = [{"question": question(n), "answer": n * n, "template": n % 2} for n in range(4)]
    rows = [{"question": question(n), "response": "1"} for n in range(4)]
    mathmark.import_replies(rows, model="m", dataset=bank, columns={"cluster": "template"})
    assert workspace.rows("SELECT cluster FROM problems ORDER BY source_row") == [("0",), ("1",), ("0",), ("1",)]
