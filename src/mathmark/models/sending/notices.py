"""What a reply shows about the model or its server, whether it is new or from the cache."""

import json
import re

from mathmark.finish_reasons import CUT_OFF_BY
from mathmark.models.apis.base import VIA
from mathmark.models.costs.sizes import NEARLY
from mathmark.models.faults import Cause, RequestFault, scrub
from mathmark.models.pacing.channel import Channel
from mathmark.models.providers import Target
from mathmark.models.records import Failure, Reply

_SNAPSHOT = re.compile(r"([-@:](\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|\d{3,4}|\d{8}|latest|preview|free))+$")


def is_another_model(asked: str, answered_by: str) -> bool:
    """Whether two names differ by more than an owner, a snapshot's date or an alias's suffix."""
    ours, theirs = (name.lower().rstrip("/").rpartition("/")[2] for name in (asked, answered_by))
    if ours == theirs:
        return False
    pinned = any(re.search(r"\d", suffix[0]) for suffix in _SNAPSHOT.finditer(ours))
    if pinned and _SNAPSHOT.search(theirs):
        return True
    return _SNAPSHOT.sub("", ours) != _SNAPSHOT.sub("", theirs)


def warn_of_oddities(channel: Channel, target: Target, reply: Reply) -> None:
    spec, name = target.spec, reply.answered_by and reply.answered_by.partition(VIA)[0]
    # Without --alias, llama.cpp names the file that it serves, whatever it was asked for.
    is_known = name in (None, target.model, spec.deployment) or "gguf" in str(name).lower()
    if name and not is_known and is_another_model(target.model, name):
        channel.warn_once(
            f"{spec.name} was answered by another model, {scrub(name, None)}. The results are that model's."
        )
    if reply.finish_reason == "stop" and reply.reasoning and not reply.text.strip():
        channel.warn_once(
            f"{spec.title} finished a reply with reasoning and no answer after it. Reasoning is not graded. If the "
            "answer is in there, the server's reasoning parser does not suit the model's chat template: change that "
            "parser or turn it off, and add --new-replies."
        )
    word = json.loads(reply.echo).get("ending") if reply.echo else None
    if word in CUT_OFF_BY:
        channel.warn_once(f"{spec.title} was cut off by {CUT_OFF_BY[word]}. A higher --max-tokens cannot help.")
    elif word:
        channel.warn_once(f"{spec.title} ended a reply with {scrub(word, None)!r}, a finish reason that is not known.")
    elif reply.finish_reason == "length" and (advice := _advice_on_cut_off(target, reply)):
        channel.warn_once(f"{spec.title} {advice}.", topic="context")


def _advice_on_cut_off(target: Target, reply: Reply) -> str | None:
    """For a reply that ended short of our own cap."""
    cap, written, provider = target.output_cap, reply.output_tokens or 0, target.provider
    if not written or (cap and written >= NEARLY * cap):
        return None
    if written == provider.max_tokens and not target.spec.max_tokens:
        return f"has cached replies that were cut off at {written:,} tokens. --max-tokens {cap} asks for all anew"
    if not provider.longer_context:
        return None
    total = written + (reply.input_tokens or 0)
    if cap:
        return (
            f"was cut off at {total:,} tokens, prompt included, by the server's own limit. "
            f"A higher --max-tokens cannot help: {provider.longer_context}"
        )
    return (
        f"was cut off by the server after {written:,} tokens, {total:,} with the prompt. If the first is a cap in the "
        f"model's own settings, such as generation_config.json, --max-tokens overrides it. If the second is the "
        f"context, {provider.longer_context}"
    )


def unless_cut(channel: Channel, target: Target, reply: Reply) -> Reply | Failure:
    """A reply from Ollama's /v1 may have been made with nobody knowing its context."""
    contexts = target.provider.silent_contexts
    if not contexts or '"truncate":false' in reply.request:
        return reply
    prompt = reply.input_tokens or 0
    if prompt in contexts:
        return RequestFault(Cause.CONTEXT_FULL, f"the prompt seems to have been cut to {prompt:,} tokens").failure(
            target
        )
    if reply.finish_reason == "stop" and prompt + (reply.output_tokens or 0) > contexts[0]:
        channel.warn_once(
            f"{target.spec.title} has replies from Ollama's /v1 that are longer than its default context of "
            f"{contexts[0]:,} tokens. If that was not raised, the model lost sight of those problems: "
            f"{target.provider.longer_context}."
        )
    return reply
