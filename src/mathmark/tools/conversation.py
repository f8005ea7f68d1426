"""One problem's turns with a model. Without tools it has a single turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mathmark.maths.thinking import visible_text
from mathmark.models.faults import CONTEXT_FULL
from mathmark.models.records import SUMMED_FIELDS, Failure, FinishReason, Message, ModelCall, Reply, ToolCall
from mathmark.tools import python
from mathmark.tools.sandbox.sessions import Session

_LAST_TURN = "\n\nThere are no tool calls left. Give your final answer now."


@dataclass(eq=False)
class Conversation:
    next_call: ModelCall
    max_turns: int
    # Set if the model has Python. It asks for it in fenced blocks, unless the call offers a tool.
    session: Session | None = None
    replies: list[Reply] = field(default_factory=list)
    # What the latest reply asks to have run.
    wanted: Sequence[ToolCall] = ()
    tool_log: list[dict[str, Any]] = field(default_factory=list)
    failure: Failure | None = None
    # What the latest reply says before its calls, and the turns before it.
    _said: str = ""
    _transcript: list[str] = field(default_factory=list)

    def hear(self, result: Reply | Failure) -> bool:
        """Take in a result, and say whether it needs an `answer` from the tools."""
        if isinstance(result, Failure):
            has_spoken = any(message.role == "assistant" for message in self.next_call.messages)
            if not (result.kind == CONTEXT_FULL and has_spoken):
                self.failure = result
                return False
            # The model's own turns filled the context, in this attempt or before a correction, so it is cut off.
            latest = self.replies[-1] if self.replies else Reply(text="", finish_reason="length", cost_usd=0)
            self.replies[-1:] = [replace(latest, finish_reason="length")]
            # With Python, every turn is in the transcript already.
            self._said, self.wanted = "" if self.session else self._said, ()
            return False
        self.replies.append(result)
        self._said, self.wanted = result.text, result.tool_calls if self.next_call.tools else ()
        if self._is_fenced and result.finish_reason != "refusal":
            block = python.first_block(visible_text(result.text), is_whole=result.finish_reason == "stop")
            if block:
                self._said, self.wanted = block[0], block[1:]
        return bool(self.wanted) and len(self.replies) < self.max_turns

    def answer(self, outputs: Sequence[str]) -> None:
        """Make the next call, from an output for each call that is `wanted`."""
        turn, answered = len(self.replies) - 1, list(zip(self.wanted, outputs, strict=True))
        self.tool_log += [
            {"turn": turn, "position": position, "tool": call.name, "arguments": call.arguments, "result": output}
            for position, (call, output) in enumerate(answered)
        ]
        if self.session:
            self._transcript += [visible_text(self._said), *(python.as_transcribed(*each) for each in answered)]
        warning = _LAST_TURN if turn + 2 == self.max_turns else ""
        if self._is_fenced:
            added = [
                Message("assistant", self._said + python.as_written(self.wanted[0])),
                Message("user", python.as_output(outputs[0]) + warning),
            ]
        else:
            results = (Message("tool", output + warning, answers=call) for call, output in answered)
            added = [self.replies[-1].as_message(), *results]
        self.next_call = replace(self.next_call, messages=(*self.next_call.messages, *added))

    @property
    def reply(self) -> Reply:
        """All the turns as one reply, with the last turn's request."""
        turns = self.replies
        if len(turns) == 1 and not self.session:
            return turns[0]
        return replace(
            turns[-1],
            text=self._text,
            reasoning="\n\n".join(turn.reasoning for turn in turns if turn.reasoning) or None,
            finish_reason=self._finish_reason,
            cached=all(turn.cached for turn in turns),
            **{name: _total([getattr(turn, name) for turn in turns]) for name in SUMMED_FIELDS},
        )

    @property
    def spent_usd(self) -> float | None:
        """On the turns that were not cached. A failed one is asked again on a resume, and counted then."""
        return None if self.failure else _total([turn.cost_usd for turn in self.replies if not turn.cached])

    @property
    def _text(self) -> str:
        """What is graded. With Python that is every turn, since the working is spread over them."""
        if not (self.session and (self._transcript or self.wanted)):
            return self._said
        parts = [*self._transcript, self._said, *(python.as_transcribed(call, None) for call in self.wanted)]
        return "\n\n".join(filter(None, map(str.strip, parts)))

    @property
    def _finish_reason(self) -> FinishReason:
        return "tool_calls" if self._is_fenced and self.wanted else self.replies[-1].finish_reason

    @property
    def _is_fenced(self) -> bool:
        return self.session is not None and not self.next_call.tools


def _total(amounts: list[Any]) -> Any:
    return None if None in amounts else sum(amounts)
