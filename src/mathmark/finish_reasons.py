"""What each API's word for the end of a reply means, for live calls and for imported replies alike."""

import re
from typing import Literal

# "interrupted": the provider broke off. That says nothing of the model, so it is a failed call and never graded.
Ending = Literal["stop", "length", "refusal", "interrupted"]

# Cut-offs that no cap on tokens caused.
CUT_OFF_BY = {
    "repetition": "the server, as it had begun to repeat itself",
    "reasoning_deadline_exceeded": "the provider's time limit on reasoning",
    "max_messages": "the provider's limit on messages",
}
_WORDS: dict[Ending, str] = {
    "stop": "stop end_turn stop_sequence eos eos_token completed tool_calls tool_use function_call",
    "length": """length max_tokens max_output_tokens model_length model_context_window_exceeded truncated incomplete
        continuation pause_turn """
    + " ".join(CUT_OFF_BY),
    "refusal": """refusal content_filter safety recitation language blocklist prohibited_content spii escalation
        model_armor image_safety image_prohibited_content image_recitation""",
    "interrupted": """abort aborted error failed cancelled in_progress queued steered insufficient_system_resource
        schema_enforcement_failed other unspecified malformed_response malformed_function_call unexpected_tool_call
        too_many_tool_calls missing_thought_signature pup_limited_disabled image_other no_image""",
}


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower()).removeprefix("finishreason")


_ENDINGS = {_letters(word): ending for ending, words in _WORDS.items() for word in words.split()}


def ending_of(word: str) -> Ending | None:
    """None for a word that is not known. Case, spacing and an enum's prefix (`FinishReason.STOP`) do not matter."""
    return _ENDINGS.get(word) or _ENDINGS.get(_letters(word))
