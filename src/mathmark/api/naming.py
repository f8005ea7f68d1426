"""Swap the functions and tables among a call's options for names, which are all that settings and Prefect see."""

import inspect
import logging
import os
from collections import Counter
from collections.abc import Callable, Mapping
from contextvars import copy_context
from typing import Any, Self, TypeVar

from mathmark.api.loops import loop_for_coroutines, with_loop_turning
from mathmark.callables import HELD, Held, code_digest, importable_name, plain_name, unique_name
from mathmark.datasets.memory import DEFAULT_NAME
from mathmark.datasets.sources import keep_table
from mathmark.errors import InputError
from mathmark.experiment.files import as_list
from mathmark.experiment.options import option_named
from mathmark.experiment.settings import Benchmark, Experiment
from mathmark.grading.scorers.custom import OBJECT_PREFIX
from mathmark.home import Home
from mathmark.models.apis.function_client import takes_sample
from mathmark.settings import Settings
from mathmark.stages.summary import RunSummary
from mathmark.warehouse.layout import require_writable

logger = logging.getLogger(__name__)

Made = TypeVar("Made", bound=RunSummary | None)

CALLABLE_FIELDS = (*Experiment.model_keys(), "scorers")
MODEL_PREFIX = "python/"
_SAMPLING = ("temperature", "top_p", "max_tokens", "reasoning_effort", "model_seed", "extra")
# A function shows no sign of life until it returns, and an agent can take hours.
_TIMEOUT_S = 86_400


class Names:
    """The names given in one call. As a context, it keeps only the callables that an unfinished run needs."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._labels: Counter[str] = Counter()
        self._held: set[str] = set()
        self._held_before = set(HELD)
        self._is_complete = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        refused = self._held - self._held_before if isinstance(error, InputError) else ()
        for name in self._held if error is None and self._is_complete else refused:
            HELD.pop(name, None)

    def make(self, run: Callable[[], Made]) -> Made:
        summary = with_loop_turning(run) if self._held else run()
        self._is_complete &= summary is None or summary.complete
        return summary

    def in_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        named = dict(options)
        for key, given in options.items():
            field = None if given is None else field_of(key)
            if field in ("datasets", "examples"):
                named[key] = self._dataset(given) if _is_one_dataset(given) else list(map(self._dataset, given))
            elif field in CALLABLE_FIELDS:
                each = [
                    self._scorer(one) if field == "scorers" else self._model(one, options) for one in as_list(given)
                ]
                named[key] = each if isinstance(given, list | tuple) else each[0]
        return named

    def hold(self, name: str, function: Callable[..., Any]) -> str:
        HELD[name] = Held(function, copy_context(), loop_for_coroutines())
        self._held.add(name)
        return name

    def source(self, table: Any) -> str:
        if isinstance(table, str | os.PathLike):
            return os.fspath(table)
        require_writable(self._home)
        return keep_table(table, self._home.raw)

    def _numbered(self, label: str) -> str:
        self._labels[label] += 1
        return label if self._labels[label] == 1 else f"{label}-{self._labels[label]}"

    def _dataset(self, given: Any) -> Any:
        if isinstance(given, str | os.PathLike | Settings):
            return given
        spec = dict(given) if _is_spec(given) else {"source": given}
        if not isinstance(spec["source"], str | os.PathLike):
            spec["name"] = spec.get("name") or self._numbered(DEFAULT_NAME)
        return spec | {"source": self.source(spec["source"])}

    def _model(self, given: Any, options: Mapping[str, Any]) -> Any:
        spec = dict(given) if isinstance(given, Mapping) else {"name": given}
        if not callable(function := spec.get("name")):
            return given
        label = spec.get("label") or self._numbered(plain_name(function))
        require_model(function)
        if unused := [name for name in _SAMPLING if spec.get(name, options.get(name)) is not None]:
            logger.warning("%s is a function, and is not told the %s. Set that inside it.", label, " or ".join(unused))
        prefix = f"{MODEL_PREFIX}{label.strip()}"
        has_revision = spec.get("revision", options.get("revision")) is not None
        name = f"{prefix}@{code_digest(function)}" if has_revision else unique_name(prefix, function)
        if name in self._held_before and not has_revision and spec.get("step", options.get("step")) is None:
            logger.warning(
                "%s has an unfinished run, which the same settings continue. If its weights have changed since, "
                "give step= or revision=.",
                label,
            )
        return {"timeout": _TIMEOUT_S} | spec | {"name": self.hold(name, function), "label": label}

    def _scorer(self, given: Any) -> Any:
        if not callable(given):
            return given
        return self.hold(importable_name(given) or unique_name(f"{OBJECT_PREFIX}{plain_name(given)}", given), given)


def field_of(keyword: str) -> str | None:
    option = option_named(Experiment, keyword)
    return option.field if option else None


def require_model(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind([], **({"sample": 0} if takes_sample(function) else {}))
    except ValueError:
        # A compiled function may not tell its parameters.
        return
    except TypeError as error:
        raise InputError(
            f"{plain_name(function)} cannot be a model ({error}). It must take `messages`, and may take `sample`."
        ) from None


def _is_spec(given: Any) -> bool:
    """A row can have a column called source too, but then it also has a question."""
    return isinstance(given, Mapping) and "source" in given and given.keys() <= {*Benchmark.model_fields, "strategy"}


def _is_one_dataset(given: Any) -> bool:
    if not isinstance(given, list | tuple):
        return True
    return bool(given) and isinstance(given[0], Mapping) and not _is_spec(given[0])
