"""How a run's judges are asked, and how their marks are combined."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, field_validator

from mathmark.judging.template import JudgeTemplate
from mathmark.settings import RESULT, SOURCE, Setting, Settings

MAX_JUDGE_SAMPLES = 64

PanelRule = Literal["mean", "median", "vote"]


class JudgeSettings(Settings):
    judge_template: Annotated[
        JudgeTemplate | None, Setting(SOURCE, "Marking", "FILE", "Your own prompt for the judges, sent to the letter")
    ] = None
    judge_pattern: Annotated[
        str | None, Setting(RESULT, "Marking", "REGEX", "Its group is the mark or verdict in a reply to that prompt")
    ] = None
    judge_out_of: Annotated[
        PositiveFloat | None, Setting(RESULT, "Marking", "N", "The highest mark that your prompt gives")
    ] = None
    judge_reference: Annotated[
        bool, Setting(RESULT, "Marking", help="Show the judges the reference answer, solution and scheme")
    ] = True
    judge_samples: Annotated[
        int, Field(ge=1, le=MAX_JUDGE_SAMPLES), Setting(RESULT, "Marking", "N", "Times that each judge is asked")
    ] = 1
    panel: Annotated[PanelRule, Setting(RESULT, "Marking", "RULE", "Join judges' marks by mean, median or vote")] = (
        "mean"
    )

    @field_validator("judge_pattern")
    @classmethod
    def _has_one_group(cls, pattern: str | None) -> str | None:
        try:
            if pattern and re.compile(pattern).groups != 1:
                raise ValueError(r"it needs one group, around the mark or verdict, as in 'Grade: (\d+)'")
        except re.error as error:
            raise ValueError(f"it is no regular expression: {error}") from None
        return pattern or None

    def judging_protocol(self, without: Collection[str] = ()) -> dict[str, Any]:
        """Empty for the built-in prompt, asked in the usual way."""
        names = JudgeSettings.model_fields.keys() - without
        own = {name: value for name, value in self.for_protocol().items() if name in names}
        return own | ({"judge_template": self.judge_template.text} if self.judge_template else {})
