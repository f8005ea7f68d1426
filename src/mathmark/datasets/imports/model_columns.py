"""Rows with an object for each model, such as {"question": ..., "small": {"solution": ..., "is_correct": ...}}."""

from collections.abc import Iterator, Sequence

from mathmark.datasets.columns.names import REPLY_COLUMNS
from mathmark.datasets.specs import FileSpec
from mathmark.files.resolver import by_name
from mathmark.files.rows import Row, name_key
from mathmark.files.structured import as_cell

_REPLY_NAMES = frozenset(map(name_key, REPLY_COLUMNS["response"]))
_VERDICT_NAMES = frozenset(map(name_key, ("correct", *REPLY_COLUMNS["correct"], *REPLY_COLUMNS["reward"])))
_fields = by_name(REPLY_COLUMNS | {"response": (*REPLY_COLUMNS["response"], "solution", "text", "content", "answer")})
_OWN_OBJECTS = frozenset({"doc", "meta", "metadata", "other", "extra", "extrainfo", "info", "problem", "question"})


def recognises(top: Sequence[Row]) -> bool:
    return _REPLY_NAMES.isdisjoint(map(name_key, top[0].cells)) and bool(_models(top[0]))


def convert(rows: Iterator[Row], top: Sequence[Row], spec: FileSpec) -> Iterator[Row]:
    only = spec.columns.get("response")
    models = list(dict.fromkeys(model for row in top for model in _models(row)))
    if only and only not in models:
        yield from rows
    for row in rows:
        shared = {name: cell for name, cell in row.cells.items() if name not in models}
        for model in [only] if only else dict.fromkeys([*models, *_models(row)]):
            if isinstance(reply := row.cells.get(model), dict):
                own = {field: as_cell(reply[key]) for field, key in _fields(tuple(reply)).items()}
                if only:
                    own[only] = own.pop("response", "")
                yield Row(row.number, shared | {"model": model} | own)
            else:
                yield Row(row.number, shared, fault=f"has no reply of {model}")


def _models(row: Row) -> list[str]:
    """A "solution" or an "answer" is a model's only if a verdict stands beside it."""
    return [
        name
        for name, cell in row.cells.items()
        if isinstance(cell, dict)
        and name_key(name) not in _OWN_OBJECTS
        and "response" in _fields(tuple(cell))
        and not (_REPLY_NAMES | _VERDICT_NAMES).isdisjoint(map(name_key, cell))
    ]
