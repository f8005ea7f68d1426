"""From what each request brought to the reply that was asked for: its parts joined, and cut at a stop string."""

import json
from dataclasses import replace

from mathmark.models.apis.base import to_json
from mathmark.models.providers import Target
from mathmark.models.records import SUMMED_FIELDS, ModelCall, Reply

# Gemini's whole window, so that a server which always asks to continue is not followed for ever.
LONGEST_CONTINUED = 1 << 20


def whole_or_next(call: ModelCall, target: Target, part: Reply) -> Reply | ModelCall:
    """The finished reply, or the call that continues it. Each such call is cached and budgeted like any other."""
    reply = _joined(call.continues, part) if call.continues else part
    if ends := [reply.text.index(stop) for stop in target.stops(call) if stop in reply.text]:
        # Not every API takes stop strings.
        return replace(reply, text=reply.text[: min(ends)], finish_reason="stop", tool_calls=(), echo=None)
    cap = target.output_cap
    if cap and reply.finish_reason != "refusal" and (written := reply.output_tokens or 0) >= cap:
        if target.api_traits.hides_cut_offs and reply.finish_reason == "stop":
            return replace(reply, finish_reason="length")
        if written > cap and cap == target.provider.max_tokens and target.provider.raised_max_tokens(target.model):
            # It was made under the raised cap, which shares its cache key with this one.
            return replace(reply, text="", tool_calls=(), finish_reason="length")
    if not part.continuation:
        return reply
    has_moved = part.output_tokens and part.continuation != (call.continues and call.continues.continuation)
    if has_moved and (reply.output_tokens or 0) < (cap or LONGEST_CONTINUED):
        return replace(call, continues=reply)
    return reply


def _joined(earlier: Reply, later: Reply) -> Reply:
    amounts = {name: [getattr(part, name) for part in (earlier, later)] for name in SUMMED_FIELDS}
    sums = {name: None if both == [None, None] else sum(filter(None, both)) for name, both in amounts.items()}
    first, last = (json.loads(part.echo or "{}") for part in (earlier, later))
    first.pop("continuation")
    echo = last | {api: parts + last.get(api, []) for api, parts in first.items()}
    calls = earlier.tool_calls + later.tool_calls
    return replace(
        later,
        text=earlier.text + later.text,
        reasoning=(earlier.reasoning or "") + (later.reasoning or "") or None,
        finish_reason="tool_calls" if calls and later.finish_reason == "stop" else later.finish_reason,
        tool_calls=calls,
        request=earlier.request,
        cached=earlier.cached and later.cached,
        echo=to_json(echo) if echo else None,
        **sums,  # type: ignore[arg-type]
    )
