from mathmark.home import Home
from mathmark.warehouse.queries import query
from support.warehouse import add_run


def test_findings_and_a_judges_wrong_steps_are_counted_by_kind(tmp_path):
    home = Home(tmp_path)
    slip = {"step": 0, "claim": "1 + 1 = 3", "true_value": "2"}
    algebra = {"findings": [slip | {"kind": "identity"}] * 2, "false_claims": 2, "false_calculations": 0}
    replies = [
        {"correct": True, "findings": [slip]},  # As the first checker stored it, with no kind.
        {"correct": True, "partly_checked": True, **algebra},
        {"correct": False, **algebra},
        {"correct": True, "judgements": [{"mark": 3, "step_verdicts": ["right", "wrong"]}]},
        {"correct": True, "judgements": [{"mark": 5, "step_verdicts": ["right", "unclear"]}]},
    ]
    add_run(home, [reply | {"problem": number} for number, reply in enumerate(replies)])
    [totals] = query("FROM false_working", home=home)
    assert (totals["right_answer_false_working"], totals["right_answers"]) == (3, 4)
    assert (totals["with_false_calculation"], totals["with_false_claim"]) == (1, 3)
    assert (totals["with_judged_wrong_step"], totals["partly_checked"]) == (1, 1)
    kinds = query("FROM false_working_kinds", home=home)
    assert {row["kind"]: (row["replies"], row["right_answer_false_working"]) for row in kinds} == {
        "calculation": (1, 1),
        "identity": (2, 1),
        "judge": (1, 1),
    }


def test_a_reply_with_nothing_to_check_is_left_out_and_a_rounding_slip_is_counted_apart(tmp_path):
    home = Home(tmp_path)
    bare = {"correct": True, "checked_claims": 0, "false_claims": 0}
    slip = {"step": 0, "claim": "50/1.0816 = 46.24", "true_value": "≈ 46.23", "kind": "rounding", "rule": "last_digits"}
    rounded = bare | {"checked_claims": 1, "rounding_slips": 1, "false_calculations": 0, "findings": [slip]}
    replies = [bare | {"model": "terse"}, bare | {"model": "full"}, rounded | {"model": "full"}]
    add_run(home, [reply | {"problem": number} for number, reply in enumerate(replies)])
    columns = "model, checked, not_checked, with_rounding_slip, right_answers, rate"
    rows = query(f"SELECT {columns} FROM false_working ORDER BY model", home=home)
    assert [tuple(row.values()) for row in rows] == [("full", 1, 1, 1, 1, 0), ("terse", 0, 1, 0, 0, None)]
