"""The warehouse's tables. A new column is nullable or has a default: see CONTRIBUTING.md."""

from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc
from pandera.pyarrow import DataFrameModel, Field, PyArrowData, dataframe_check

from mathmark.schemas.vocabulary import FINISH_REASONS, OUTCOMES

Timestamp: Any = pa.timestamp("us", tz="UTC")
Texts: Any = pa.list_(pa.string())
Numbers: Any = pa.list_(pa.float64())


class TableSchema(DataFrameModel):
    run_id: str

    class Config:
        strict = True


class Runs(TableSchema):
    name: str = Field(nullable=True)
    kind: str = Field(isin=["evaluation", "import", "probe"])
    status: str = Field(isin=["incomplete", "complete"])
    note: str = Field(nullable=True)
    started_at: Timestamp
    finished_at: Timestamp = Field(nullable=True)
    pending: Texts
    scorer: str
    occasion: str = Field(nullable=True)
    fingerprint: str
    settings: str
    inputs: str
    protocol: str
    expected_replies: int = Field(nullable=True, ge=0)
    tags: Texts = Field(nullable=True)
    spent_usd: float = Field(nullable=True, ge=0)
    unpacked: bool = Field(default=False)

    class Config:
        name = "runs"
        unique: ClassVar = ["run_id"]


class Problems(TableSchema):
    dataset: str
    problem_id: str
    source_row: int
    source_id: str = Field(nullable=True)
    stem_id: str
    stem: str = Field(nullable=True)
    question: str
    original_question: str
    reference: str = Field(nullable=True)
    solution: str = Field(nullable=True)
    rubric: str = Field(nullable=True)
    marks: float = Field(nullable=True, ge=0)
    tolerance: str = Field(nullable=True)
    marked_by: str = Field(isin=["rules", "judge"])
    has_diagram: bool
    length_level: int = Field(ge=1, le=5)
    subject: str = Field(nullable=True)
    level: int = Field(nullable=True)
    problem_type: str = Field(nullable=True)
    tier: str = Field(nullable=True)
    subject_source: str = Field(nullable=True)
    level_source: str = Field(nullable=True)
    problem_type_source: str = Field(nullable=True)
    tier_source: str = Field(nullable=True)
    other_columns: str = Field(nullable=True)
    images: Texts = Field(nullable=True)
    bonus_marks: float = Field(nullable=True, ge=0)
    question_label: str = Field(nullable=True)
    choice_group: str = Field(nullable=True)
    choice_count: int = Field(nullable=True, ge=1)
    cluster: str = Field(nullable=True)

    class Config:
        name = "problems"
        unique: ClassVar = ["dataset", "problem_id"]


class Papers(TableSchema):
    """The marks of a data set that are not on the run's problems."""

    dataset: str = Field(unique=True)
    marks_unasked: float = Field(ge=0)
    marks_set_aside: float = Field(ge=0)

    class Config:
        name = "papers"


class UnaskedChoices(TableSchema):
    """The problems under a rule such as "best 3 of 5" that the run did not ask. They are not in `marks_unasked`."""

    dataset: str
    choice_group: str
    choice_count: int = Field(ge=1)
    question_label: str
    marks: float = Field(ge=0)

    class Config:
        name = "unasked_choices"


class RejectedRows(TableSchema):
    source: str
    source_row: int
    reason: str
    content: str

    class Config:
        name = "rejected_rows"


class InputWarnings(TableSchema):
    message: str

    class Config:
        name = "input_warnings"


class Responses(TableSchema):
    response_id: str = Field(unique=True)
    model: str
    dataset: str
    # Pandera's models have a method called `strategy`.
    strategy_name: str = Field(alias="strategy")
    problem_id: str
    sample: int = Field(ge=0)
    attempt: int = Field(ge=0)
    response: str = Field(nullable=True)
    reasoning: str = Field(nullable=True)
    finish_reason: str = Field(nullable=True, isin=FINISH_REASONS)
    error: str = Field(nullable=True)
    answered_by: str = Field(nullable=True)
    request: str = Field(nullable=True)
    input_tokens: int = Field(nullable=True, ge=0)
    output_tokens: int = Field(nullable=True, ge=0)
    reasoning_tokens: int = Field(nullable=True, ge=0)
    latency_s: float = Field(nullable=True, ge=0)
    created_at: Timestamp = Field(nullable=True)
    cost_usd: float = Field(nullable=True, ge=0)
    spent_usd: float = Field(nullable=True, ge=0)
    cached: bool
    reward: float = Field(nullable=True)
    step_scores: Numbers = Field(nullable=True)
    # Where an imported reply stands in its file.
    reply_row: int = Field(nullable=True)

    class Config:
        name = "responses"

    @dataframe_check
    @classmethod
    def has_a_reply_or_an_error(cls, data: PyArrowData) -> pa.ChunkedArray:
        return pc.xor(pc.is_null(data.table["response"]), pc.is_null(data.table["error"]))


class ToolCalls(TableSchema):
    response_id: str
    turn: int = Field(ge=0)
    position: int = Field(ge=0)
    tool: str
    arguments: str
    result: str

    class Config:
        name = "tool_calls"
        unique: ClassVar = ["response_id", "turn", "position"]


class Gradings(TableSchema):
    grading_id: str = Field(unique=True)
    scorer: str
    scorer_version: str
    graded_at: Timestamp

    class Config:
        name = "gradings"


class Verdicts(TableSchema):
    grading_id: str
    response_id: str = Field(unique=True)
    outcome: str = Field(isin=OUTCOMES)
    extracted: str = Field(nullable=True)
    reason: str
    sure: bool = Field(nullable=True)
    rule: str = Field(nullable=True)

    class Config:
        name = "verdicts"


class AnswerGroups(TableSchema):
    response_id: str = Field(unique=True)
    answer_group: int = Field(ge=0)

    class Config:
        name = "answer_groups"


class StepChecks(TableSchema):
    response_id: str = Field(unique=True)
    words: int = Field(ge=0)
    steps: int = Field(ge=0)
    false_calculations: int = Field(ge=0)
    checker_version: str
    # Both are null where version 1 of the checker, which knew only calculations, did the checking.
    false_claims: int = Field(nullable=True, ge=0)
    partly_checked: bool = Field(nullable=True)
    # Both are null before version 3. A slip in the last digits is not among the false claims.
    checked_claims: int = Field(nullable=True, ge=0)
    rounding_slips: int = Field(nullable=True, ge=0)

    class Config:
        name = "step_checks"


class StepFindings(TableSchema):
    response_id: str
    step: int = Field(ge=0)
    claim: str
    true_value: str
    kind: str = Field(default="calculation")
    witness: str = Field(nullable=True)
    rule: str = Field(nullable=True)

    class Config:
        name = "step_findings"


class Judgements(TableSchema):
    response_id: str
    judge: str
    status: str = Field(isin=["judged", "unjudged", "call_failed"])
    final_answer: int = Field(nullable=True, ge=1, le=5)
    step_completeness: int = Field(nullable=True, ge=1, le=5)
    step_validity: int = Field(nullable=True, ge=1, le=5)
    calculation_accuracy: int = Field(nullable=True, ge=1, le=5)
    comprehension: int = Field(nullable=True, ge=1, le=5)
    step_verdicts: Texts = Field(nullable=True)
    step_comments: Texts = Field(nullable=True)
    first_wrong_step: int = Field(nullable=True, ge=0)
    error_types: Texts = Field(nullable=True)
    rubric_marks: float = Field(nullable=True, ge=0)
    comment: str
    judge_version: str
    criteria: Texts = Field(nullable=True)
    criteria_awarded: Numbers = Field(nullable=True)
    criteria_available: Numbers = Field(nullable=True)
    criteria_comments: Texts = Field(nullable=True)
    # The reference that the judge saw, if it was not the file's.
    corrected_reference: str = Field(nullable=True)
    # What the user's own template gave, in place of the five marks.
    score: float = Field(nullable=True, ge=0, le=1)
    saw_reference: bool = Field(default=True)

    class Config:
        name = "judgements"
        unique: ClassVar = ["response_id", "judge"]

    @dataframe_check
    @classmethod
    def only_judged_rows_have_marks(cls, data: PyArrowData) -> pa.ChunkedArray:
        has_marks = pc.or_(pc.is_valid(data.table["step_validity"]), pc.is_valid(data.table["score"]))
        return pc.equal(pc.equal(data.table["status"], "judged"), has_marks)


class AuxiliaryCalls(TableSchema):
    role: str = Field(isin=["judge", "scorer", "labeller", "reader", "probe"])
    model: str
    about: str
    request: str
    reply: str
    answered_by: str = Field(nullable=True)
    input_tokens: int = Field(nullable=True, ge=0)
    output_tokens: int = Field(nullable=True, ge=0)
    cost_usd: float = Field(nullable=True, ge=0)
    cached: bool
    created_at: Timestamp

    class Config:
        name = "auxiliary_calls"


class Reviews(TableSchema):
    response_id: str
    reviewer: str
    # Null where an undo leaves the reviewer with no verdict.
    correct: bool = Field(nullable=True)
    settles: bool
    note: str = Field(nullable=True)
    reviewed_at: Timestamp
    marks: float = Field(nullable=True, ge=0)
    # All of the problem's marks or none, whatever a judge gave: it overturned a verdict, or is of format 1.
    all_or_none: bool = Field(default=True)
    # The row takes back the reviewer's last review, and repeats the one before it.
    undoes: bool = Field(default=False)
    carried_from: str = Field(nullable=True)
    # The marks that the reply had when the review agreed with its verdict.
    agreed_marks: float = Field(nullable=True, ge=0)
    # The review is of an audit's random sample, which this seed drew.
    audit_seed: int = Field(nullable=True)

    class Config:
        name = "reviews"
        unique: ClassVar = ["response_id", "reviewer"]


class ReferenceCorrections(TableSchema):
    dataset: str
    problem_id: str
    label: str
    original: str = Field(nullable=True)
    # Null where the file's own reference stands again.
    reference: str = Field(nullable=True)
    marked_by: str = Field(nullable=True, isin=["rules", "judge"])
    reviewer: str
    note: str = Field(nullable=True)
    undoes: bool
    corrected_at: Timestamp

    class Config:
        name = "reference_corrections"


class Metrics(TableSchema):
    model: str
    dataset: str
    strategy_name: str = Field(alias="strategy")
    problems: int = Field(ge=1)
    accuracy: float = Field(nullable=True, ge=0, le=1)
    ci_low: float = Field(nullable=True, ge=0, le=1)
    ci_high: float = Field(nullable=True, ge=0, le=1)
    graded: int
    correct: int
    wrong: int
    no_answer: int
    truncated: int
    refused: int
    undecided: int
    ungradable: int
    call_failed: int
    cut_off: int
    input_tokens: int = Field(nullable=True)
    output_tokens: int = Field(nullable=True)
    cost_usd: float = Field(nullable=True)
    unsure: int = Field(nullable=True)
    unsure_correct: int = Field(nullable=True)
    partial: bool = Field(nullable=True)
    missing: int = Field(nullable=True, ge=0)
    could_end_low: float = Field(nullable=True, ge=0, le=1)
    could_end_high: float = Field(nullable=True, ge=0, le=1)
    # The sum of the replies' scores. The next two are null unless `accuracy` holds a mean mark.
    points: float = Field(nullable=True, ge=0)
    marked: int = Field(nullable=True)
    unmarked: int = Field(nullable=True)

    class Config:
        name = "metrics"
        unique: ClassVar = ["model", "dataset", "strategy"]


class Probes(TableSchema):
    model: str
    dataset: str
    problem_id: str
    is_control: bool
    given: str
    withheld: str
    completion: str = Field(nullable=True)
    overlap: float = Field(nullable=True, ge=0, le=1)
    verbatim: bool = Field(nullable=True)

    class Config:
        name = "probes"
        unique: ClassVar = ["model", "dataset", "problem_id"]


TABLES: dict[str, type[TableSchema]] = {table.to_schema().name or "": table for table in TableSchema.__subclasses__()}
