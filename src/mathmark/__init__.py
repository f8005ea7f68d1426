"""Measure how good a language model is at maths, and where it goes wrong."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mathmark.api.figures import compare, scaling, table
    from mathmark.api.runs import evaluate, evaluate_checkpoints, import_replies, regrade, resume
    from mathmark.errors import InputError, MathmarkError
    from mathmark.grading import Verdict, grade
    from mathmark.reasoning.steps import check_steps
    from mathmark.warehouse.queries import query

__all__ = [
    "InputError",
    "MathmarkError",
    "Verdict",
    "check_steps",
    "compare",
    "evaluate",
    "evaluate_checkpoints",
    "grade",
    "import_replies",
    "query",
    "regrade",
    "resume",
    "scaling",
    "table",
]

# Imported on first use, so that grading a string never loads Prefect or DuckDB.
_HOMES = {
    "Verdict": "mathmark.grading",
    "grade": "mathmark.grading",
    "check_steps": "mathmark.reasoning.steps",
    "evaluate": "mathmark.api.runs",
    "evaluate_checkpoints": "mathmark.api.runs",
    "import_replies": "mathmark.api.runs",
    "regrade": "mathmark.api.runs",
    "resume": "mathmark.api.runs",
    "compare": "mathmark.api.figures",
    "table": "mathmark.api.figures",
    "scaling": "mathmark.api.figures",
    "query": "mathmark.warehouse.queries",
    "InputError": "mathmark.errors",
    "MathmarkError": "mathmark.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mathmark' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
