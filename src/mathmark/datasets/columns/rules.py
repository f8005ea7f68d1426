"""The rules for the fields that need more than a usual name, in the order in which they are tried."""

import re
from collections.abc import Callable

from mathmark.datasets import labels
from mathmark.datasets.columns import names
from mathmark.datasets.columns.pictures import holds_pictures
from mathmark.datasets.references import reference_and_solution, same_reference, says_none
from mathmark.datasets.text import ends_on, is_prose
from mathmark.files.cells import VERDICTS
from mathmark.files.chats import is_chat, message_text
from mathmark.files.resolver import Column, Rule, most

Test = Callable[[Column], object]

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
_WORKING = "proof explanation rationale working"
_NO_FIGURE = f"{_ANSWER} {_REPLY} solution solutions explanation rationale"
_NO_REPLY = f"{_TRUE} {_QUESTION}"


def _guess(field: str, *like: str, holds: Test = lambda column: True, unlike: str = "") -> Rule:
    return Rule(field, like=like, unlike=f"{_ABOUT} {_ANOTHER} {unlike}", holds=holds)


def _mostly(test: Callable[[str], object], share: float = 0.5) -> Test:
    return lambda column: most(column.texts, test, share)


def _no(test: Test) -> Test:
    return lambda column: not test(column)


def _prose(words: int = 5) -> Test:
    return _mostly(lambda text: is_prose(text, words) or "\\boxed" in text)


def _beside(question: str) -> Test:
    return lambda column: any(each.is_called(question) for each in column.roles.get("question", ()))


_questions = _no(_mostly(_LABEL.fullmatch, 0.999))
_subjects = _mostly(labels.is_known_subject)
_true_or_false = _mostly(lambda text: text.lower().lstrip("[").startswith(("true", "false")), 0.999)
_solutions = _mostly(lambda text: is_prose(text, 2) or "\\" in text or says_none(text))


def _varied_prose(column: Column) -> object:
    return _prose(2)(column) and len(set(column.texts)) >= min(2, len(column.texts))


def _prose_beside_answers(column: Column) -> object:
    return _varied_prose(column) and column.roles.keys() & {"reference", "solution"}


def _long(column: Column) -> bool:
    return any(len(text) > _MAX_LABEL_CHARACTERS for text in column.texts)


def _setting(column: Column) -> bool:
    """Sentences, or a table's lines."""
    texts = [message_text(cell, "user") for cell in column.filled if not isinstance(cell, dict)]
    return most(texts, lambda text: "\n" in text or is_prose(text, 3))


def _units_of_a_course(column: Column) -> object:
    return column.is_called("unit", "units") and (_subjects(column) or most(column.texts, _COURSE_UNIT.fullmatch))


def _answers(column: Column) -> bool:
    """And not verdicts. C can be "correct", but beside an A or a B it is an option."""
    texts = column.texts
    if not {"A", "B", "D", *(("2", "3") if "choices" in column.roles else ())}.isdisjoint(texts):
        return True
    return not all(map(_SHARE.fullmatch, texts)) and not most(texts, lambda text: text in VERDICTS or text.isalpha())


def _chats(column: Column) -> bool:
    return any(map(is_chat, column.filled))


def _source_of_extract(column: Column) -> bool:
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


_OF_PROBLEMS = (
    # Only the user can say that rows belong together.
    Rule("cluster", holds=lambda column: False),
    *(Rule("reference", among=field) for field in names.FIRST_OPTION),
    Rule("question", holds=_questions),
    Rule("question", names.SHORT_FOR_QUESTION, _long),
    Rule("question", ("question", "problem"), inside=True),
    # One instruction can head every row, and would as a stem make them all parts of one question.
    Rule("question", ("input",), _beside("instruction"), takes_all=True),
    Rule("row", holds=lambda column: not (column.is_called(*names.SHORT_FOR_QUESTION) and _long(column))),
    Rule("row", ("question", "problem", "exercise", "task"), _mostly(_LABEL.fullmatch, 0)),
    Rule("stem"),
    Rule("stem", ("question", "problem"), lambda column: _questions(column) and _beside("subquestion")(column)),
    Rule("stem", names.SETTINGS, _setting, takes_all=True),
    Rule("choices"),
    Rule("choices", ("choices", "options"), inside=True),
    Rule("unit", holds=_no(_units_of_a_course)),
    Rule("subject"),
    # MATH calls its subjects "type", and MathArena "problem_type".
    Rule("subject", ("problem type", "question type", "type"), _subjects),
    Rule("problem_type"),
    # Words such as "easy" make an ordinary column.
    Rule("level", holds=lambda column: not column.texts or any(map(labels.LEVEL.fullmatch, column.texts))),
    Rule("best", holds=lambda column: "marks" in column.roles and column.filled and not _true_or_false(column)),
    Rule("section", holds=lambda column: "best" in column.roles),
)
_QUESTION_BY_WORD = _guess("question", _QUESTION, holds=_varied_prose, unlike=f"{_ANSWER} {_REPLY} solution")

BANK_RULES = (
    *_OF_PROBLEMS,
    Rule("reference", names.PROBLEM_COLUMNS["reference"]),
    Rule("reference", names.BANK_ANSWERS, _no(_subjects)),
    Rule("reference", names.PROBLEM_COLUMNS["reference"], inside=True),
    Rule("solution"),
    Rule("solution", ("solution",), inside=True),
    Rule("solution", names.WORKINGS, _prose(2)),
    Rule("tolerance"),
    # OlympiadBench gives the `error` that it allows.
    Rule("tolerance", ("error",), _mostly(TOLERANCE.fullmatch)),
    Rule("images", like=(), unlike=_NO_FIGURE, holds=holds_pictures, takes_all=True),
    Rule("images", like=(), unlike=_NO_FIGURE, holds=holds_pictures, takes_all=True, inside=True),
    _QUESTION_BY_WORD,
    _guess(
        "reference",
        f"{_ANSWER} truth gtruth correct gold",
        unlike=f"{_MODELS} solution {_WORKING}",
        holds=lambda column: not _ONE_OF_A_RUN.search(column.path),
    ),
    _guess("solution", f"solution {_WORKING}", unlike=_MODELS, holds=_solutions),
    Rule("question", among="stem"),
    Rule("question", ("value",), lambda column: most(column.filled, lambda cell: isinstance(cell, str))),
    Rule("question", like=(), unlike=_ABOUT, holds=_prose_beside_answers),
)

# A model's own words must never be taken for the reference, nor a true solution for the reply.
REPLY_RULES = (
    Rule("variant", holds=lambda column: False),
    # A "step" that holds text is a step of some working, and not of a training.
    Rule("step", holds=_mostly(re.compile(r"\d[\d., ]*").fullmatch)),
    Rule("reasoning"),
    Rule("response", names.REPLIES),
    Rule("response", names.EXTRACTS, _prose()),
    Rule("extract", names.EXTRACTS, _no(_prose())),
    *_OF_PROBLEMS,
    Rule("reference", names.TRUE_ANSWERS),
    _guess("reference", _TRUE, f"{_ANSWER} label value", holds=_answers),
    # Where the reply has a column of its own, an "answer" is the reference, and "correct" may be a count.
    Rule("reference", names.ANSWERS, lambda column: column.roles.keys() & {"response", "extract"}),
    Rule("reference", ("correct",), _answers),
    Rule("reference", names.ANSWERS),
    Rule("reference", ("label",), _answers),
    Rule("reference", names.TRUE_ANSWERS, inside=True),
    Rule("correct"),
    Rule("correct", ("score", "scores", "result", "label", "reward"), _true_or_false),
    Rule("reward"),
    _guess("reasoning", "thinking thought thoughts", holds=_prose(3)),
    _guess("extract", _MODELS, unlike=_NO_REPLY, holds=_no(_prose(3))),
    _guess("response", f"{_REPLY} {_MODELS} content message", unlike=_NO_REPLY, holds=_prose(3)),
    _guess("response", unlike=_NO_REPLY, holds=_source_of_extract),
    Rule("response", among="extract"),
    Rule("response", (*names.CHATS, "answer", "value"), lambda column: column.filled),
    Rule("response", inside=True),
    _guess("response", "model candidate", "solution", unlike=_NO_REPLY),
    Rule("solution"),
    _guess("solution", _TRUE, "solution", holds=_solutions),
    Rule("question", among="response", holds=_chats),
    Rule("question", names.CHATS, _chats),
    _QUESTION_BY_WORD,
    Rule("question", among="stem"),
)
