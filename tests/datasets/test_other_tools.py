import json
from pathlib import Path

import pytest

from mathmark.datasets.imports import read_replies
from mathmark.datasets.problems import load_problems
from mathmark.datasets.records import RawFile
from mathmark.datasets.specs import DatasetSpec, FileSpec
from mathmark.errors import InputError
from support.banks import load_bank, write_file

QUESTION, REFERENCE, REPLY = "Solve 2x < 8.", "x < 4", "Halving both sides, we get x < 5."
ASKED = {"question": QUESTION, "answer": REFERENCE}
CHAT = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": REPLY}]
COMPLETION = {"model": "m", "choices": [{"message": CHAT[1], "finish_reason": "length"}], "usage": {"prompt_tokens": 7}}


@pytest.fixture
def replies(tmp_path):
    def read(content, problems=None, **columns):
        is_document = isinstance(content, dict)
        path = tmp_path / ("a.json" if is_document else "a.jsonl")
        write_file(path, json.dumps(content) if is_document else content)
        return list(read_replies(FileSpec(source=str(path), columns=columns), problems))

    return read


@pytest.fixture
def halves(tmp_path):
    rows = [{"question": f"Halve {2 * n}.", "answer": n} for n in range(3)]
    return load_bank(write_file(tmp_path / "halves.jsonl", rows))


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        (
            [
                {"doc": {"query": QUESTION, "choices": ["no", REFERENCE], "gold_index": [1]}}
                | {"model_response": {"text": [REPLY], "output_tokens": [[1, 2]]}, "metric": {"em": 0.0}}
            ],
            False,
        ),
        (
            [
                {"example": QUESTION, "full_prompt": "...", "predictions": str([REPLY]), "gold": str([REFERENCE])}
                | {"gold_index": "[]", "choices": "[]", "metrics": "{'qem': 0}"}
            ],
            False,
        ),
        (
            {"0": {"origin_prompt": [{"role": "HUMAN", "prompt": QUESTION}], "prediction": REPLY, "gold": REFERENCE}},
            None,
        ),
        (
            {
                "accuracy": 0,
                "details": {
                    "type": "GEN",
                    "0": {"prompt": QUESTION, "origin_prediction": REPLY, "predictions": "5", "references": REFERENCE},
                },
            },
            None,
        ),
        ({"score": 0, "htmls": ["<p>Correct Answer: x &lt; 4</p><p>Score: 0.0</p>"], "convos": [CHAT]}, False),
        (
            [
                {"problem": QUESTION, "expected_answer": REFERENCE, "generation": REPLY, "predicted_answer": "5"}
                | {"symbolic_correct": False}
            ],
            False,
        ),
        (
            [
                {
                    "conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": REPLY}],
                    "gt": REFERENCE,
                }
            ],
            None,
        ),
        (
            [
                {
                    "input": f"system\nBe brief.\nuser\n{QUESTION}\nassistant\n<think>\n",
                    "output": REPLY,
                    "gts": REFERENCE,
                }
            ],
            None,
        ),
        ([{"prompt": CHAT[:1], "responses": [REPLY], "reward_model": {"ground_truth": REFERENCE}}], None),
        ([{"prompt": QUESTION, "response": REPLY, "label": REFERENCE, "answer": None}], None),
        ([{"question": QUESTION, "correct": [REFERENCE, None], "solution": REPLY, "pred": "x < 5"}], None),
        ([{"question": QUESTION, "standard_answer": [REFERENCE], "model_answer": ["5"], "model_output": REPLY}], None),
        ([ASKED | {"model_prediction": REPLY, "pred": "", "result": False}], False),
        ([ASKED | {"code": [REPLY], "extracted_answer": ["x < 5"]}], None),
        ([{"problem": QUESTION, "gtruth_answer": REFERENCE, "answer": "x < 5", "message_content": REPLY}], None),
        ([{"question": QUESTION, "gold_label": REFERENCE, "candidate_solution": REPLY}], None),
        ([{"question": QUESTION, "ground_truth_solution": rf"So $\boxed{{{REFERENCE}}}$.", "reply": REPLY}], None),
        ([ASKED | {"response": REPLY, "answer_correct": 0}], None),
        ([ASKED | {"run": {"completion": REPLY}}], None),
        ([{"messages": CHAT[:1], "gold": REFERENCE, "response": REPLY}], None),
        ([ASKED | {"small": {"solution": REPLY, "is_correct": False}}], False),
        ([ASKED | {"response": CHAT[1]}], None),
        ([ASKED | {"outputs": [{"text": REPLY}]}], None),
        ([ASKED | {"raw": COMPLETION}], None),
    ],
)
def test_each_tools_layout_gives_the_question_the_reference_and_the_reply(replies, content, verdict):
    (reply,) = replies(content)
    assert (reply.problem.question, reply.problem.reference) == (QUESTION, REFERENCE)
    assert (reply.text, reply.correct) == (REPLY, verdict)


@pytest.mark.parametrize(
    "cells",
    [
        {"response": {"status_code": 200, "body": COMPLETION}},
        {
            "response": {
                "body": {"object": "response", "model": "m", "usage": {"input_tokens": 7}}
                | {"incomplete_details": {"reason": "max_output_tokens"}}
                | {"output": [{"type": "reasoning", "summary": []}, {"type": "message", "content": [{"text": REPLY}]}]}
            }
        },
        {
            "result": {
                "message": {"model": "m", "content": [{"type": "text", "text": REPLY}], "stop_reason": "max_tokens"}
                | {"usage": {"input_tokens": 7}}
            }
        },
        {
            "response": {"modelVersion": "m", "usageMetadata": {"promptTokenCount": 7}}
            | {"candidates": [{"content": {"parts": [{"text": REPLY}]}, "finishReason": "MAX_TOKENS"}]}
        },
    ],
)
@pytest.mark.parametrize("columns", [{}, {"id": "custom_id"}])
def test_batch_output_is_joined_by_its_custom_ids(replies, halves, cells, columns):
    failed = {"custom_id": "request-3", "response": None, "error": {"code": "x", "message": "It expired."}}
    found = replies([failed, *({"id": "b", "custom_id": f"request-{n}", **cells} for n in (1, 2))], halves, **columns)
    assert [(reply.problem.reference, reply.answered_by, reply.text, reply.error) for reply in found] == [
        ("2", "m", "", "It expired."),
        ("0", "m", REPLY, None),
        ("1", "m", REPLY, None),
    ]
    assert (found[1].finish_reason, found[1].input_tokens) == ("length", 7)


@pytest.mark.parametrize(
    ("body", "read"),
    [
        (
            {"choices": [{"message": {"content": "4", "reasoning": "Hm."}}, {"message": {"refusal": "No."}}]},
            [("4", "Hm.", None), ("No.", None, "refusal")],
        ),
        ({"choices": [{"text": "4", "finish_reason": "stop"}]}, [("4", None, "stop")]),
        (
            {"object": "response", "status": "completed", "reasoning": {"summary": "auto"}}
            | {
                "output": [
                    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]},
                    {"type": "message", "phase": "commentary", "content": [{"text": "Wait."}]},
                    {"type": "message", "content": [{"type": "output_text", "text": "4"}]},
                ]
            },
            [("4", "Hm.", "stop")],
        ),
        (
            {
                "stop_reason": "end_turn",
                "content": [
                    {"type": "thinking", "thinking": "Hm."},
                    {"type": "mcp_tool_result", "content": [{"type": "text", "text": "5"}]},
                    {"type": "compaction", "content": "So far 6."},
                    {"type": "text", "text": "4"},
                ],
            },
            [("4", "Hm.", "stop")],
        ),
        (
            {"candidates": [{"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": "4"}]}}]},
            [("4", "Hm.", None)],
        ),
        ({"promptFeedback": {"blockReason": "SAFETY"}}, [("", None, "refusal")]),
    ],
)
def test_a_providers_reply_is_told_from_its_thoughts_and_tools(replies, body, read):
    assert [(each.text, each.reasoning, each.finish_reason) for each in replies([ASKED | {"raw": body}])] == read


@pytest.mark.parametrize(("cells", "reference"), [({"answer": 4, "correct": 7}, "4"), ({"correct": 0.5}, None)])
def test_a_count_or_a_share_called_correct_is_no_reference(replies, cells, reference):
    assert replies([{"question": "Halve 8.", "response": "4", **cells}])[0].problem.reference == reference


def test_a_column_for_each_model(replies):
    rows = [ASKED | {name: {"solution": name, "is_correct": True} for name in ("v1.5", "v2")}]
    assert [(reply.answered_by, reply.text) for reply in replies(rows)] == [("v1.5", "v1.5"), ("v2", "v2")]
    for path in ("v1.5", "v1.5.solution"):
        assert [reply.text for reply in replies(rows, response=path)] == ["v1.5"]


def test_an_object_never_becomes_a_reply_but_a_reply_in_json_stays(replies):
    with pytest.raises(InputError, match=r"holds objects.*'response\.a', 'response\.b'"):
        replies([ASKED | {"response": {"a": "1", "b": "2"}}])
    (rejected,) = replies([ASKED | {"responses": [{"a": "1"}]}])
    assert "its response is an object" in rejected.reason
    assert replies([ASKED | {"response": '{"text": "4"}'}])[0].text == '{"text": "4"}'


def test_a_chat_that_ends_on_its_question_has_no_reply(replies):
    (reply,) = replies([{"messages": [*CHAT, {"role": "user", "content": "Halve 8."}], "answer": 4}])
    assert (reply.problem.question, reply.text) == ("Halve 8.", "")


def test_a_reply_is_never_graded_against_itself(replies, tmp_path):
    rows = [{"question": f"Halve {n}.", "solution": f"So the answer is {n}", "pred": n} for n in (2, 4)]
    with pytest.raises(InputError, match="graded against themselves"):
        replies(rows)
    with pytest.raises(InputError, match="both the reply and the reference"):
        replies(rows, response="pred", reference="pred")
    assert replies([*rows, rows[0] | {"pred": 9}])[0].text == "2"
    path = write_file(tmp_path / "both.jsonl", [{"question": "Halve 8.", "output": "5"}])
    with pytest.raises(InputError, match="is also the data set"):
        read_replies(
            FileSpec(source=str(path)), load_problems(RawFile(path, "", str(path)), DatasetSpec(source=str(path)))
        )


def test_answers_that_may_be_copied_from_the_replies_are_doubted(replies, caplog):
    replies([{"question": f"Halve {n}.", "final_answer": n, "response": f"It is {n}."} for n in range(20)])
    assert "graded against themselves" in caplog.text


@pytest.mark.parametrize(
    ("column", "value", "titles"),
    [
        ("temperature", lambda turn, n: turn / 2, {"m (temperature 0)", "m (temperature 0.5)"}),
        ("ckpt", lambda turn, n: turn, {"m (step 0)", "m (step 1)"}),
        ("arm", lambda turn, n: "ab"[turn], {"m (arm a)", "m (arm b)"}),
        ("arm", lambda turn, n: "ab"[turn and n % 2], {"m (arm a)", "m (arm b)"}),
        ("seed", lambda turn, n: turn, {"m"}),
        ("seconds", lambda turn, n: turn + n, {"m"}),
        ("status", lambda turn, n: "slow" if n % 4 == turn else "ok", {"m"}),
    ],
)
def test_replies_under_different_settings_are_not_pooled(replies, column, value, titles):
    # The second setting begins below the rows that a first look sees.
    rows = [
        {"id": n, "response": "1", "gt": n, column: value(turn, n), "year": n} for turn in (0, 1) for n in range(1010)
    ]
    found = replies(rows)
    assert {reply.title("m") for reply in found} == titles
    assert found[0].problem.other_columns == '{"year": "0"}'
    assert [reply.sample for reply in replies(rows[::1010], variant="", step="")] == [0, 1]


def test_two_columns_of_replies_stop_the_read(replies):
    with pytest.raises(InputError, match="may hold the response: 'a_response', 'b_response'"):
        replies([ASKED | {"a_response": REPLY, "b_response": "I think that it is x < 4."}])
    with pytest.raises(InputError, match="may hold the response: 'output', 'prediction'"):
        replies([{"instruction": QUESTION, "output": "Halve both sides to get x < 4.", "prediction": REPLY}])


@pytest.mark.parametrize("content", [[{"q0": "0"}, {"q1": "1"}, {"q2": "2"}], {"q0": "0", "q1": "1", "q2": "2"}])
def test_replies_under_their_ids(replies, halves, content):
    assert [(reply.problem.reference, reply.text) for reply in replies(content, halves)] == [(n, n) for n in "012"]


def test_a_reply_meets_a_problem_that_asks_for_a_unit(replies, tmp_path):
    bank = load_bank(write_file(tmp_path / "b.jsonl", [{"question": "How far is it?", "answer": 4, "unit": "km"}]))
    assert replies([{"question": "How far is it?", "response": "4"}], bank)[0].problem.reference == "4"


@pytest.mark.parametrize(
    ("steps", "read"),
    [
        ((0, 0, 9), [("m (step 0)", 0, 0), ("m (step 0)", 0, 1), ("m (step 9)", 9, 0)]),
        ((5, 5), [("m", 5, 0), ("m", 5, 1)]),
        (("Add.", "Halve."), [("m", None, 0), ("m", None, 1)]),
    ],
)
def test_each_training_step_of_a_file_is_a_model_of_its_own(replies, steps, read):
    found = replies([{"input": "Halve 4.", "output": "2", "gts": 2, "step": step} for step in steps])
    assert [(reply.title("m"), reply.step, reply.sample) for reply in found] == read


def test_a_prompt_with_options_in_another_form_meets_its_problem(replies, tmp_path):
    bank = load_bank(write_file(tmp_path / "b.jsonl", [{"question": "Which is even?", "choices": [4, 5], "answer": 0}]))
    (reply,) = replies([{"prompt": "Which is even?\nA. 4\nB. 5\nAnswer:", "response": "A"}], bank)
    assert reply.problem.reference == "A"


@pytest.mark.parametrize(
    ("doc", "reference"),
    [
        ({"solution": r"So $\boxed{(2,\infty)}$.", "answer": r"(2,\iny)"}, r"(2,\infty)"),
        ({"solution": r"So $\boxed{\textbf{(C) }25}$.", "answer": "25"}, "25"),
    ],
)
def test_lm_evals_damaged_answer_gives_way_to_its_solution(replies, doc, reference):
    (reply,) = replies([{"doc_id": 0, "doc": {"problem": "Solve.", **doc}, "resps": [["?"]]}])
    assert reply.problem.reference == reference


def test_an_inspect_sample_that_hit_a_limit_still_counts(tmp_path):
    log = json.loads((Path(__file__).parent / "logs/inspect.json").read_text())
    log["samples"][0] |= {"output": {"choices": []}, "limit": {"type": "token", "limit": 5}, "scores": {}}
    first, *_ = read_replies(FileSpec(source=str(write_file(tmp_path / "a.json", json.dumps(log)))))
    assert (first.text, first.finish_reason, first.error) == ("", "length", None)


def test_thoughts_and_cached_input_are_counted(replies, halves):
    gemini = {"candidates": [{"content": {"parts": [{"text": "0"}]}}]}
    gemini["usageMetadata"] = {"promptTokenCount": 30, "candidatesTokenCount": 10, "thoughtsTokenCount": 5000}
    claude = {"content": [{"text": "1"}], "stop_reason": "end_turn"}
    claude["usage"] = {"input_tokens": 30, "cache_read_input_tokens": 1500, "cache_creation_input_tokens": 500}
    found = replies(
        [{"question": "Halve 0.", "response": gemini}, {"question": "Halve 2.", "response": claude}], halves
    )
    assert [(reply.input_tokens, reply.output_tokens) for reply in found] == [(30, 5010), (2030, None)]
    output = {"choices": [{"message": CHAT[1]}], "usage": {"input_tokens": 30, "input_tokens_cache_read": 2000}}
    sample = {"id": 1, "epoch": 1, "input": QUESTION, "target": REFERENCE, "output": output}
    (reply,) = replies({"version": 2, "status": "success", "eval": {"model": "m"}, "samples": [sample]})
    assert reply.input_tokens == 2030
