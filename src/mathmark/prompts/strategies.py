"""The built-in prompts and the settings of a strategy. A new strategy is one entry in `BUILT_IN`."""

import re
from operator import attrgetter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from mathmark.datasets.specs import DatasetSpec
from mathmark.models.records import Tool
from mathmark.settings import IDENTITY, RESULT, SOURCE, Setting, Settings
from mathmark.tools.calculator import TOOLS
from mathmark.tools.python import PYTHON, STOPS
from mathmark.tools.sandbox.commands import Sandbox, split_name

_BOX = "End with your final answer inside \\boxed{}."
_ARGUE = "{problem}\n\nGive a complete solution, and justify each step."
_STRUCTURE = (
    "{problem}\n\nSet your solution out as numbered steps, each on a new line: Step 1:, Step 2:, and so on. "
    "In Step 1, say what is given and what is asked. In each later step, make one deduction or calculation, "
    "give the reason for it, and show the arithmetic. In the last step, check the result against the problem."
)
_EXAMPLES = "Here are some solved problems.\n\n{examples}\n\nNow solve this one in the same way."
_TOOLS = "{problem}\n\nSolve this step by step. Use the tools for any arithmetic or algebra that is not trivial."
_PYTHON = (
    "{problem}\n\nSolve this step by step. Use the python tool, which has SymPy, NumPy and mpmath, "
    "wherever a calculation or a check would help."
)
_FENCED = (
    "{problem}\n\nSolve this step by step. Wherever a calculation or a check would help, write Python in a block "
    "that opens with ```python, and stop there. The code is run, and what it prints comes back in a block that opens "
    "with ```output. SymPy, NumPy and mpmath can be imported, and variables last from one block to the next."
)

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
    "python": {"template": f"{_PYTHON} {_BOX}", "open_template": _PYTHON, "python": "function"},
    "python-fenced": {"template": f"{_FENCED} {_BOX}", "open_template": _FENCED, "python": "fenced"},
}

CORRECTION = (
    "That did not reach the right final answer. Go through the problem again, find what went wrong, "
    "and answer in the form that I first asked for."
)

PLACEHOLDER = re.compile(r"\{(problem|question|original|examples)\}")

_with_examples, _with_python = attrgetter("uses_examples"), attrgetter("python")
_SANDBOX_LIMIT = Setting(recorded=_with_python)


class Strategy(Settings):
    name: Annotated[str, Setting(IDENTITY)]
    template: str
    open_template: str | None = None
    system: Annotated[str | None, Setting(RESULT, "Prompt", "TEXT", "A system prompt")] = None
    # Where an experiment file's `template` and `system` were read from.
    template_file: str | None = Field(default=None, exclude=True, repr=False)
    system_file: str | None = Field(default=None, exclude=True, repr=False)
    shots: Annotated[
        PositiveInt, Setting(RESULT, "Prompt", "N", "Examples in a few-shot prompt", recorded=_with_examples)
    ] = 4
    example_seed: Annotated[int, Setting(RESULT, "Prompt", "N", "Chooses the examples", recorded=_with_examples)] = 0
    examples: Annotated[
        DatasetSpec | None, Setting(SOURCE, "Prompt", "NAME|PATH", "Where the examples come from (the train split)")
    ] = None
    parts_together: Annotated[bool, Setting(RESULT, "Prompt", help="Ask a question's parts in one chat")] = False
    tools: bool = False
    max_turns: Annotated[
        int,
        Field(ge=2, le=50),
        Setting(RESULT, "Prompt", "N", "Turns with tools", recorded=lambda self: self.tools or self.python),
    ] = 8
    # How the model asks for Python, if it may.
    python: Literal["function", "fenced"] | None = None
    sandbox: Annotated[
        str,
        Setting(
            RESULT,
            "Prompt",
            "NAME",
            "Where a model's Python runs: bubblewrap, docker:IMAGE, podman:IMAGE or command:COMMAND",
            recorded=_with_python,
        ),
    ] = Sandbox.name
    code_seconds: Annotated[
        float,
        Field(ge=0.1, le=3600),
        Setting(RESULT, "Prompt", "S", "CPU time for each piece of a model's Python", recorded=_with_python),
    ] = Sandbox.seconds
    code_memory_mb: Annotated[int, Field(ge=256, le=1 << 20), _SANDBOX_LIMIT] = Sandbox.memory_mb
    code_processes: Annotated[int, Field(ge=1, le=1024), _SANDBOX_LIMIT] = Sandbox.processes
    code_output_characters: Annotated[int, Field(ge=100, le=100_000), _SANDBOX_LIMIT] = Sandbox.output_characters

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

    @field_validator("sandbox")
    @classmethod
    def _names_a_sandbox(cls, name: str) -> str:
        split_name(name)
        return name

    @model_validator(mode="after")
    def _has_one_kind_of_tool(self) -> Self:
        if self.tools and self.python:
            raise ValueError("a strategy has either tools, which is the calculator, or python")
        return self

    @model_validator(mode="after")
    def _has_a_place_for_the_problem(self) -> Self:
        for template in (self.template, self.open_template):
            if template is not None and not set(PLACEHOLDER.findall(template)) - {"examples"}:
                raise ValueError("a template needs {problem} where the problem goes")
        return self

    @model_validator(mode="after")
    def _has_read_its_files(self) -> Self:
        if self.system_file and self.system is None:
            raise ValueError("system_file is a key of experiment files; elsewhere give the text as system")
        return self

    @property
    def uses_examples(self) -> bool:
        return "{examples}" in self.template

    @property
    def offered_tools(self) -> tuple[Tool, ...]:
        return TOOLS if self.tools else (PYTHON,) if self.python == "function" else ()

    @property
    def stop(self) -> tuple[str, ...]:
        return STOPS if self.python == "fenced" else ()

    @property
    def python_sandbox(self) -> Sandbox | None:
        limits = (self.code_seconds, self.code_memory_mb, self.code_processes, self.code_output_characters)
        return Sandbox(self.sandbox, *limits) if self.python else None
