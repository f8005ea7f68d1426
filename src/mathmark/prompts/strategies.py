"""The built-in prompts and the settings of a strategy. A new strategy is one entry in `BUILT_IN`."""

import re
from typing import Any, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from mathmark.datasets.specs import DatasetSpec
from mathmark.settings import Settings

_BOX = "End with your final answer inside \\boxed{}."
_ARGUE = "{problem}\n\nGive a complete solution, and justify each step."
_STRUCTURE = (
    "{problem}\n\nSet your solution out as numbered steps, each on a new line: Step 1:, Step 2:, and so on. "
    "In Step 1, say what is given and what is asked. In each later step, make one deduction or calculation, "
    "give the reason for it, and show the arithmetic. In the last step, check the result against the problem."
)
_EXAMPLES = "Here are some solved problems.\n\n{examples}\n\nNow solve this one in the same way."
_TOOLS = "{problem}\n\nSolve this step by step. Use the tools for any arithmetic or algebra that is not trivial."

# `open_template` is for proofs and open questions, which have no final answer to box.
BUILT_IN: dict[str, dict[str, Any]] = {
    "answer-only": {
        "template": "{problem}\n\nReply with the final answer alone, with no working.",
        "open_template": _ARGUE,
    },
    "zero-shot": {"template": "{problem}\n\n" + _BOX, "open_template": "{problem}"},
    "cot": {"template": "{problem}\n\nWork through this step by step. " + _BOX, "open_template": _ARGUE},
    "scot": {"template": f"{_STRUCTURE} {_BOX}", "open_template": _STRUCTURE},
    "few-shot": {
        "template": f"{_EXAMPLES} {_BOX}\n\nProblem: {{problem}}",
        "open_template": _EXAMPLES + "\n\nProblem: {problem}",
    },
    "tools": {"template": f"{_TOOLS} {_BOX}", "open_template": _TOOLS, "tools": True},
}

CORRECTION = (
    "That did not reach the right final answer. Go through the problem again, find what went wrong, "
    "and answer in the form that I first asked for."
)

PLACEHOLDER = re.compile(r"\{(problem|question|original|examples)\}")


class Strategy(Settings):
    name: str
    template: str
    open_template: str | None = None
    system: str | None = None
    # The next three apply to a template with {examples}.
    shots: PositiveInt = 4
    example_seed: int = 0
    examples: DatasetSpec | None = None
    tools: bool = False
    max_turns: int = Field(default=8, ge=2, le=50)

    @model_validator(mode="before")
    @classmethod
    def _fill_from_built_in(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"name": given}
        if not isinstance(given, dict) or "template" in given:
            return given
        name = str(given.get("name", "")).lower()
        if name not in BUILT_IN:
            raise ValueError(
                f"there is no strategy {given.get('name')!r}. Choose from {', '.join(BUILT_IN)}, or give a template"
            )
        return BUILT_IN[name] | given | {"name": name}

    @field_validator("examples", mode="before")
    @classmethod
    def _examples_from_source(cls, given: Any) -> Any:
        return {"source": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_a_place_for_the_problem(self) -> Self:
        for template in (self.template, self.open_template):
            if template is not None and not set(PLACEHOLDER.findall(template)) - {"examples"}:
                raise ValueError("a template needs {problem} where the problem goes")
        return self

    @property
    def uses_examples(self) -> bool:
        return "{examples}" in self.template
