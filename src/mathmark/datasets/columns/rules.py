"""The rules that give columns their roles, in the order in which they are tried. Each asks for a name and contents."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from mathmark.datasets import labels
from mathmark.datasets.columns import names
from mathmark.datasets.columns.contents import SampledColumn, ends_on, is_chat, is_prose, message_text, most
from mathmark.datasets.columns.names import BANK_COLUMNS, IMPORT_COLUMNS, PROBLEM_COLUMNS, SHORT_FOR_QUESTION
from mathmark.datasets.columns.pictures import holds_pictures
from mathmark.datasets.references import reference_and_solution, same_reference, says_none
from mathmark.files.cells import VERDICTS

TOLERANCE = re.compile(r"\d*\.\d+|\d(?:\.\d+)?e-\d+", re.IGNORECASE)
_LABEL = re.compile(
    r"(?:(?:q|question|problem|no\.?|#) ?)?\d{1,9}(?:\.0|[.)])?(?: ?\(?[a-h]\)?)?(?: ?\([ivx]{1,4}\))?", re.I
)
_MAX_LABEL_CHARACTERS = 12
_COURSE_UNIT = re.compile(r"[\d.]+|[A-Za-z]{3,} ?\d.*|[A-Z][a-z]{3,}.*")
_ONE_OF_A_RUN = re.compile(r"[\W_][A-Ja-j]$|\d$")
_SHARE = re.compile(r"0|0\.\d+|1|1\.0")

# The words of a name that no table lists. The first two make it a fact about the thing, or another problem's.
_ABOUT = "type format unit units length len is has num count rate lines space source id name title time tokens score"
_ANOTHER = "wrong incorrect seed original formal system template judge grader error choices"
_TRUE = "gold golden gt truth gtruth groundtruth true correct expected reference ref target official"
_MODELS = "student pred preds predict predicted prediction extracted extraction parsed generated llm ai"
_QUESTION = "question problem statement prompt query input exercise instruction user"
_ANSWER = "answer answers ans"
_REPLY = "response responses reply output outputs completion completions generation generations assistant"
_NO_FIGURE = f"{_ANSWER} {_REPLY} solution solutions explanation rationale"
_WORKING = "proof explanation rationale working"
_THOUGHTS = "thinking thought thoughts"


@dataclass(frozen=True, slots=True)
class Rule:
    field: str
    # Whole names, best first. A rule that has neither these nor `among` is a guess.
    names: tuple[str, ...] = ()
    # A guess needs one word from each of these in the name, and none from `unlike`.
    like: tuple[str, ...] = ()
    unlike: str = f"{_ABOUT} {_ANOTHER}"
    holds: Callable[[SampledColumn], object] = lambda column: True
    # It looks at the values inside objects, or at the columns that have this other role, in place of the free ones.
    inside: bool = False
    among: str = ""
    # Every column that fits belongs to the field, beside any that it has.
    takes_all: bool = False

    @property
    def is_guess(self) -> bool:
        return not (self.names or self.among)


def _prose(words: int = 5) -> Callable[[SampledColumn], bool]:
    return lambda column: most(column.texts, lambda text: is_prose(text, words) or "\\boxed" in text)


def _questions(column: SampledColumn) -> bool:
    return not most(column.texts, _LABEL.fullmatch, 0.999)


def _labels(column: SampledColumn) -> bool:
    return any(map(_LABEL.fullmatch, column.texts))


def _varied_prose(column: SampledColumn) -> bool:
    return _prose(2)(column) and len(set(column.texts)) >= min(2, len(column.texts))


def _short(column: SampledColumn) -> bool:
    return not column.is_called(*SHORT_FOR_QUESTION) or all(len(text) <= _MAX_LABEL_CHARACTERS for text in column.texts)


def _setting(column: SampledColumn) -> bool:
    """Sentences, or a table's lines."""
    texts = [message_text(cell, "user") for cell in column.filled if not isinstance(cell, dict)]
    return most(texts, lambda text: "\n" in text or is_prose(text, 3))


def _subjects(column: SampledColumn) -> bool:
    return most(column.texts, labels.is_known_subject)


def _units(column: SampledColumn) -> bool:
    """Of measurement, and not of a course."""
    return not (column.is_called("unit", "units") and (_subjects(column) or most(column.texts, _COURSE_UNIT.fullmatch)))


def _true_or_false(column: SampledColumn) -> bool:
    return most(column.texts, lambda text: text.lower().lstrip("[").startswith(("true", "false")), 0.999)


def _answers(column: SampledColumn) -> bool:
    """And not verdicts. C can be "correct", but beside an A or a B it is an option."""
    texts = column.texts
    if not {"A", "B", "D", *(("2", "3") if "choices" in column.roles else ())}.isdisjoint(texts):
        return True
    return not all(map(_SHARE.fullmatch, texts)) and not most(texts, lambda text: text in VERDICTS or text.isalpha())


def _answers_called_correct(column: SampledColumn) -> bool:
    """Where the reply has a column of its own, an "answer" is the reference, and "correct" may be a count."""
    has_reply = "response" in column.roles or "extract" in column.roles
    return _answers(column) and not (has_reply and column.is_beside(*names.ANSWERS))


def _solutions(column: SampledColumn) -> bool:
    return most(column.texts, lambda text: is_prose(text, 2) or "\\" in text or says_none(text))


def _source_of_extract(column: SampledColumn) -> bool:
    """It ends on the extracted answer. So does a true solution, unless that answer is wrong."""
    if "extract" not in column.roles or not _prose(3)(column):
        return False
    rows = [(n, column.by_row[n], answer) for n, answer in enumerate(column.roles["extract"][0].by_row) if answer]
    wrong = [
        (n, text, answer)
        for true in column.roles.get("reference", ())
        for n, text, answer in rows
        if not same_reference(answer, reference_and_solution(true.by_row[n], "")[0] or "")
    ]
    may_be_true = not column.words.isdisjoint(("solution", "solutions", "answer", "working", *names.WORKINGS))
    return most(wrong if wrong or may_be_true else rows, lambda row: ends_on(*row[1:]), 0.8)


def _named(columns: dict[str, tuple[str, ...]], *fields: str) -> list[Rule]:
    """The rules of fields that need only a name, or a name and the contents in `_HOLDS`."""
    spelled = {field: columns[field] if field in columns[field] else (field, *columns[field]) for field in fields}
    return [Rule(field, spelled[field], holds=_HOLDS.get(field, lambda column: True)) for field in fields]


_HOLDS: dict[str, Callable[[SampledColumn], object]] = {
    "question": _questions,
    "row": _short,
    "unit": _units,
    "best": lambda column: "marks" in column.roles and column.filled and not _true_or_false(column),
    "section": lambda column: "best" in column.roles,
    # Words such as "easy" make an ordinary column.
    "level": lambda column: not column.texts or any(map(labels.LEVEL.fullmatch, column.texts)),
    # A "step" that holds text is a step of some working, and not of a training.
    "step": lambda column: most(column.texts, re.compile(r"\d[\d., ]*").fullmatch),
}
_DETAILS = ("rubric", "marks", "tolerance", "unit", "choices", "marked_by", "level", "tier", "id", "part", "row")


def _of_problems(columns: dict[str, tuple[str, ...]]) -> list[Rule]:
    def beside(*question: str) -> Callable[[SampledColumn], bool]:
        return lambda column: any(each.is_called(*question) for each in column.roles.get("question", ()))

    return [
        *_named(columns, "question", "subject", "option_from_0", "option_from_1", "option_text", *_DETAILS),
        # MATH calls its subjects "type", and MathArena "problem_type".
        Rule("subject", ("problem type", *columns["problem_type"]), holds=_subjects),
        Rule("question", SHORT_FOR_QUESTION, holds=lambda column: not _short(column)),
        Rule("question", ("question", "problem"), inside=True),
        # One instruction can head every row, and would as a stem make them all parts of one question.
        Rule("question", ("input",), holds=beside("instruction"), takes_all=True),
        Rule("row", ("question", "problem", "exercise", "task"), holds=_labels),
        *_named(columns, "problem_type", "stem", "best", "section"),
        Rule("stem", ("question", "problem"), holds=lambda each: _questions(each) and beside("subquestion")(each)),
        Rule("stem", names.SETTINGS, holds=_setting, takes_all=True),
        Rule("choices", ("choices", "options"), inside=True),
    ]


_QUESTION_BY_WORD = Rule(
    "question", like=(_QUESTION,), unlike=f"{_ABOUT} {_ANOTHER} {_ANSWER} {_REPLY} solution", holds=_varied_prose
)
BANK_RULES = (
    *_of_problems(BANK_COLUMNS),
    Rule("reference", PROBLEM_COLUMNS["reference"]),
    Rule("reference", names.BANK_ANSWERS, holds=lambda column: not _subjects(column)),
    Rule("reference", PROBLEM_COLUMNS["reference"], inside=True),
    *_named(BANK_COLUMNS, "solution"),
    Rule("solution", ("solution",), inside=True),
    Rule("solution", names.WORKINGS, holds=_prose(2)),
    # OlympiadBench gives the `error` that it allows.
    Rule("tolerance", ("error",), holds=lambda column: most(column.texts, TOLERANCE.fullmatch)),
    *(Rule("images", unlike=_NO_FIGURE, holds=holds_pictures, takes_all=True, inside=each) for each in (False, True)),
    _QUESTION_BY_WORD,
    Rule(
        "reference",
        like=(f"{_ANSWER} truth gtruth correct gold",),
        unlike=f"{_ABOUT} {_ANOTHER} {_MODELS} solution {_WORKING}",
        holds=lambda column: not _ONE_OF_A_RUN.search(column.path),
    ),
    Rule("solution", like=(f"solution {_WORKING}",), unlike=f"{_ABOUT} {_ANOTHER} {_MODELS}", holds=_solutions),
    Rule("question", among="stem"),
    Rule("question", ("value",), holds=lambda column: most(column.filled, lambda cell: isinstance(cell, str))),
    Rule(
        "question",
        unlike=_ABOUT,
        holds=lambda column: _varied_prose(column) and column.roles.keys() & {"reference", "solution"},
    ),
)

_NO_REPLY = f"{_ABOUT} {_ANOTHER} {_TRUE} {_QUESTION}"
# A model's own words must never be taken for the reference, nor a true solution for the reply.
REPLY_RULES = (
    *_named(IMPORT_COLUMNS, "model", "step", "sample", "reasoning", "finish_reason", "error", "step_scores"),
    *_named(IMPORT_COLUMNS, "input_tokens", "output_tokens"),
    Rule("response", names.REPLIES),
    Rule("response", names.EXTRACTS, holds=_prose()),
    Rule("extract", names.EXTRACTS, holds=lambda column: not _prose()(column)),
    *_of_problems(IMPORT_COLUMNS),
    Rule("reference", names.TRUE_ANSWERS),
    Rule("reference", like=(_TRUE, f"{_ANSWER} label value"), holds=_answers),
    Rule("reference", ("correct",), holds=_answers_called_correct),
    Rule("reference", names.ANSWERS),
    Rule("reference", ("label",), holds=_answers),
    Rule("reference", names.TRUE_ANSWERS, inside=True),
    *_named(IMPORT_COLUMNS, "correct"),
    Rule("correct", ("score", "scores", "result", "label", "reward"), holds=_true_or_false),
    *_named(IMPORT_COLUMNS, "reward"),
    Rule("reasoning", like=(_THOUGHTS,), holds=_prose(3)),
    Rule("extract", like=(_MODELS,), unlike=_NO_REPLY, holds=lambda column: not _prose(3)(column)),
    Rule("response", like=(f"{_REPLY} {_MODELS} content message",), unlike=_NO_REPLY, holds=_prose(3)),
    Rule("response", unlike=_NO_REPLY, holds=_source_of_extract),
    Rule("response", among="extract"),
    Rule("response", (*names.CHATS, "answer", "value"), holds=lambda column: column.filled),
    Rule("response", IMPORT_COLUMNS["response"], inside=True),
    Rule("response", like=("model candidate", "solution"), unlike=_NO_REPLY),
    *_named(IMPORT_COLUMNS, "solution"),
    Rule("solution", like=(_TRUE, "solution"), holds=_solutions),
    Rule("question", among="response", holds=lambda column: any(map(is_chat, column.filled))),
    Rule("question", names.CHATS, holds=lambda column: any(map(is_chat, column.filled))),
    _QUESTION_BY_WORD,
    Rule("question", among="stem"),
)
