"""A user's own marking function."""

import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from mathmark.callables import HELD, Raised, code_digest
from mathmark.errors import InputError
from mathmark.grading.references import reference_text
from mathmark.grading.scorers.case import Case
from mathmark.grading.scorers.scorer import Scorer
from mathmark.grading.verdict import Verdict, missing_reference
from mathmark.hashing import digest
from mathmark.schemas.vocabulary import SCORER_OUTCOMES

# Of the name of a callable that cannot be imported.
OBJECT_PREFIX = "python:"


def load_function(name: str) -> Scorer:
    """Its version is a hash of the module's source, so that its helpers count too, or else of its own code."""
    held = HELD.get(name)
    if held is None and name.startswith(OBJECT_PREFIX):
        raise InputError(
            f"The scorer {name} was an object in a Python session. Give it again there, as scorer=, to "
            "mathmark.resume or mathmark.regrade."
        )
    home, _, attribute = name.rpartition(":")
    try:
        module, function = (sys.modules.get(home), held.function) if held else import_function(name)
        file = getattr(module, "__file__", None)
        source = Path(file).read_bytes().hex() if file and Path(file).is_file() else code_digest(function)
        signature = inspect.signature(function)
        # A third parameter called `problem` is the question.
        takes_columns = "problem" in list(signature.parameters)[3:]
        signature.bind("reference", "response", "question", **({"problem": {}} if takes_columns else {}))
    except Exception as error:
        raise InputError(
            f"The scorer {name!r} could not be loaded ({type(error).__name__}: {error}). It must be a function of "
            "(reference, response, question), and may also take `problem`."
        ) from error
    mark = partial(_mark, held.call if held else function, takes_columns)
    return Scorer(name, digest([attribute, source], 12), mark, bool(held) or home == "__main__", takes_columns)


def import_function(name: str) -> tuple[ModuleType, Callable[..., Any]]:
    """What `file.py:function` or `module:function` names."""
    home, _, attribute = name.rpartition(":")
    module = _import_file(Path(home).expanduser()) if home.endswith(".py") else importlib.import_module(home)
    return module, getattr(module, attribute)


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"mathmark_scorer_{digest(str(path.resolve()), 12)}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _mark(function: Callable[..., Any], takes_columns: bool, case: Case) -> Verdict:
    reference = reference_text(case.reference)
    if reference is None:
        return missing_reference(None)
    try:
        result = function(
            reference, case.response, case.question, **({"problem": dict(case.columns)} if takes_columns else {})
        )
        if isinstance(result, Verdict) and result.outcome in SCORER_OUTCOMES:
            return result
        if result not in (True, False):
            return Verdict("undecided", None, f"The scorer returned {result!r:.80}, not a bool or a usable Verdict.")
    except Raised as error:
        return Verdict("undecided", None, f"The scorer {error}")
    except Exception as error:
        return Verdict("undecided", None, f"The scorer raised {type(error).__name__}: {error}")
    return (
        Verdict("correct", None, "The scorer accepted it.")
        if result
        else Verdict("wrong", None, "The scorer refused it.")
    )
