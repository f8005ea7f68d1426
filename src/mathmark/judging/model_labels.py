"""Ask a model for the labels that a problem's file did not give."""

from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from mathmark.datasets.labels import PROBLEM_TYPES, SUBJECTS, TIERS
from mathmark.datasets.records import Problem
from mathmark.judging.structured import Inquiry, json_call, object_schema
from mathmark.models.spec import ModelSpec

_CHOICES = {"subject": list(SUBJECTS), "problem_type": list(PROBLEM_TYPES), "tier": list(TIERS)}
_SCHEMA = object_schema({label: {"type": "string", "enum": choices} for label, choices in _CHOICES.items()})
_LABELS = TypeAdapter(dict[str, str])

INSTRUCTIONS = "Classify a mathematics problem without solving it. The tier is how advanced it is.\n" + "\n".join(
    f"{label}: one of {', '.join(choices)}" for label, choices in _CHOICES.items()
)


def open_labels(problem: Problem) -> list[str]:
    return [label for label in _CHOICES if getattr(problem, f"{label}_source") != "user"]


def label_inquiry(labeller: ModelSpec, problem: Problem) -> Inquiry[Problem]:
    """Its value is the problem with the model's labels wherever the user gave none."""

    def read(text: str) -> Problem:
        labels = _LABELS.validate_json(text)
        changes: dict[str, Any] = {}
        for label in open_labels(problem):
            if labels.get(label) not in _CHOICES[label]:
                raise ValueError(f"{label} must be one of {', '.join(_CHOICES[label])}")
            changes |= {label: labels[label], f"{label}_source": f"model:{labeller.title}"}
        return replace(problem, **changes)

    return Inquiry(json_call(labeller, INSTRUCTIONS, {"problem": problem.full_text}, _SCHEMA), read)
