"""What a scorer is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mathmark.grading.references import Reference


@dataclass(frozen=True)
class Case:
    reference: Reference
    response: str
    question: str | None = None
    tolerance: float | str | None = None
    cut_off: bool = False
    # The problem's row under its file's own headers, for a scorer that asks for it.
    columns: Mapping[str, Any] = field(default_factory=dict)
