"""What a run did to get an entry's numbers, and where two entries differ in it."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mathmark.analysis.entries import Entry
from mathmark.warehouse.redaction import Redaction
from mathmark.warehouse.runs import Run

# The parts of a protocol that are keyed by one of an entry's names.
_OWN_PARTS = {"models": "model", "datasets": "dataset", "strategies": "strategy"}
# A data set's own settings, and the run's that they take the place of.
_OVERRULED = {
    "dataset.samples": "samples",
    "dataset.limit": "selection.limit",
    "dataset.max_tokens": "model.max_tokens",
}


class ProtocolDifference(NamedTuple):
    setting: str
    baseline: Any
    value: Any


def entry_protocol(run: Run, entry: Entry | None) -> dict[str, Any]:
    """This entry's settings, or else all the run's, named like `model.temperature`, and fit to share."""
    parts = {part: value for part, value in run.protocol.items() if part != "served"}
    if entry is None:
        return Redaction([run])(dict(_flattened(parts)))
    protocol: dict[str, Any] = {"strategy": {"name": entry.strategy}, "scorer": run.scorer}
    for part, value in parts.items():
        if field := _OWN_PARTS.get(part):
            protocol[field] = protocol.get(field, {}) | (value or {}).get(getattr(entry, field), {})
        else:
            protocol[part] = value.get(entry.model) if part == "weights" else value
    settings = dict(_flattened(protocol))
    for own in _OVERRULED.keys() & settings.keys():
        settings[_OVERRULED[own]] = settings.pop(own)
    return Redaction([run])(settings)


def protocol_differences(baseline: Mapping[str, Any], other: Mapping[str, Any]) -> list[ProtocolDifference]:
    return [
        ProtocolDifference(setting, baseline.get(setting), other.get(setting))
        for setting in {**baseline, **other}
        if baseline.get(setting) != other.get(setting)
    ]


def setting_text(value: object) -> str:
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            yield prefix + name, value
