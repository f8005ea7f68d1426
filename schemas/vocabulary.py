"""The closed sets of values that the tables use."""

OUTCOMES = ("correct", "wrong", "no_answer", "truncated", "refused", "undecided", "ungradable", "call_failed")
# The other two are known from the call, so no scorer gives them.
SCORER_OUTCOMES = tuple(outcome for outcome in OUTCOMES if outcome not in ("refused", "call_failed"))
# These count neither for nor against accuracy.
NOT_GRADED = ("ungradable", "call_failed")
FINISH_REASONS = ("stop", "length", "refusal", "tool_calls", "failed")
DIMENSIONS = (
    "final_answer",
    "step_completeness",
    "step_validity",
    "calculation_accuracy",
    "comprehension",
)
ERROR_TYPES = (
    "step_skipping",
    "unit_confusion",
    "misinterpretation",
    "arithmetic_mistake",
    "missing_justification",
    "lack_of_precision",
    "notation",
    "broken_logic",
)
