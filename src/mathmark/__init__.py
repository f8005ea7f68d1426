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
    "api.figures": ("compare", "scaling", "table"),
    "api.runs": ("evaluate", "evaluate_checkpoints", "import_replies", "regrade", "resume"),
    "errors": ("InputError", "MathmarkError"),
    "grading": ("Verdict", "grade"),
    "reasoning.steps": ("check_steps",),
    "warehouse.queries": ("query",),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"mathmark.{module}"), name))
    raise AttributeError(f"module 'mathmark' has no attribute {name!r}")
