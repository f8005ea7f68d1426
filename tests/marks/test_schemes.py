import json

import pytest

from mathmark.datasets.questions import questions_of
from mathmark.datasets.records import Problem
from mathmark.hashing import digest
from mathmark.judging.judge import EarlierPart, judge_inquiry
from mathmark.judging.schemes import criteria_of
from mathmark.models.spec import ModelSpec
from mathmark.schemas.vocabulary import DIMENSIONS

JUDGE = ModelSpec(name="openai/judge")


def problem(**fields):
    shared = {"problem_id": "p", "stem_id": "p", "source_row": 1, "length_level": 1, "original_question": "Why?"}
    return Problem(question="Why?", **shared, **fields)


@pytest.mark.parametrize(
    ("scheme", "marks", "expected"),
    [
        ("M1 expand; dM1 collect terms; A2ft the value. Nothing for a bare answer.", 4, [1, 1, 2]),
        ("- 2 marks: the base case\n- 1.5 marks: the step\nAccept any letter.", 3.5, [2, 1.5]),
        ("3 roots found (2 marks); checks them [1]", 3, [2, 1]),
        ("x = 3 M1\ny = 4 A1", 2, [1, 1]),
        (r"M1 writes $a\;2 b$; A1 simplifies", 2, [1, 1]),
        ("M1 factorise; A1 each root", 3, []),
        ("Credit any sound argument.", 3, []),
    ],
)
def test_criteria_are_read_only_where_they_add_up(scheme, marks, expected):
    assert [each.marks for each in criteria_of(scheme, marks)] == expected


@pytest.mark.parametrize(
    ("given", "total", "fault"),
    [
        ([(1, 1), (2, 0)], 1, None),
        ([(3, 1)], 1, "the 2 that are listed"),
        ([(1, 2), (2, 0)], 2, "2 out of 1"),
        ([(1, 1), (2, 0)], 3, "add up to 1"),
    ],
)
def test_a_judge_must_keep_to_the_scheme(given, total, fault):
    inquiry = judge_inquiry(JUDGE, problem(rubric="M1 method; A2 answer", marks=3), ["Because."])
    reply = dict.fromkeys(DIMENSIONS, 3) | {
        "steps": [{"comment": "", "verdict": "right"}],
        "criteria": [{"criterion": "", "out_of": out_of, "comment": "", "awarded": n} for out_of, n in given],
        **{"first_wrong_step": 0, "error_types": [], "comment": "", "rubric_marks": total},
    }
    if fault:
        with pytest.raises(ValueError, match=fault):
            inquiry.read(json.dumps(reply))
    else:
        assert [each.criterion for each in inquiry.read(json.dumps(reply)).criteria] == ["M1 method", "A2 answer"]


def test_with_no_scheme_and_no_earlier_part_the_judge_is_asked_as_the_release_asked():
    calls = [judge_inquiry(JUDGE, problem(**fields), ["So."]).call for fields in ({"marks": 3.0}, {"rubric": "Any."})]
    asked = [[[each.content for each in call.messages], json.dumps(call.json_schema)] for call in calls]
    assert digest(asked, 12) == "184c0ed1104f"


def test_an_earlier_part_goes_without_its_thinking_and_keeps_its_end():
    part = EarlierPart.of(problem(), "<think>secret</think>" + "word " * 5000 + "so 7.")
    assert "secret" not in part.student_wrote and part.student_wrote.endswith("so 7.")
    assert len(part.student_wrote) < 7000


def test_questions_with_one_stem_are_told_apart_by_their_numbers():
    parts = [(4, "s", "10 b"), (1, "s", "1a"), (2, "s", "1b"), (3, "s", "10 a"), (5, "t", None), (6, "t", None)]
    assert [[part[0] for part in each] for each in questions_of(parts, lambda part: part)] == [[1, 2], [3, 4], [5, 6]]
