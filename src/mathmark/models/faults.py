"""Why a request got no reply, and what follows from that, for every provider."""

import json
import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, unique
from typing import Any

from mathmark.models.providers import Target
from mathmark.models.records import Failure

MAX_DETAIL = 400
# The kind of failure that ends a conversation as a cut-off, if the model has had a turn.
CONTEXT_FULL = "context_full"
_RESUME = "then run `mathmark resume`."


@unique
class Cause(Enum):
    """Each is the kind of failure that it leads to, and the remedy."""

    AUTH = ("auth", "{credentials}")
    NO_MODEL = (
        "model_not_found",
        "The model may be retired or misspelt, or {endpoint} the wrong address; "
        "`mathmark doctor --model {name}` lists what is on offer.",
    )
    NO_CREDIT = ("quota", "Add credit or raise the account's limit, " + _RESUME)
    DAILY_QUOTA = ("quota", "Wait until the quota is renewed or raise it, " + _RESUME)
    CANNOT_LOAD = (
        "model_not_found",
        "Give the Hugging Face id or the folder of a chat model with safetensors weights that fits in "
        "memory. A download needs the network, and a gated model HF_TOKEN.",
    )
    SERVER_ENDED = ("unavailable", "Mend what its log shows, and repeat the command.")
    REDIRECTED = (
        "model_not_found",
        "Nothing is sent to another origin than that of {endpoint}. If you trust the new one, make it the --base-url.",
    )
    RATE_LIMIT = ("rate_limit", "Wait, or set --rpm or --tpm to the account's limits, " + _RESUME)
    SERVER = ("unavailable", "Wait until the provider has recovered, " + _RESUME)
    UNREACHABLE = ("unavailable", "Check the network and that a server is at {endpoint}, " + _RESUME)
    MALFORMED = ("unavailable", "Check that {endpoint} is the API's address, " + _RESUME)
    TIMEOUT = ("timeout", "Raise --timeout or lower --concurrency, " + _RESUME)
    CRASHED = ("unavailable", "It may be out of memory: free some or choose a smaller model.")
    BAD_SETTING = ("bad_request", "Remove or change that setting.")
    ALWAYS_THINKS = ("bad_request", "This model always thinks: the least is --reasoning-effort low.")
    # The prompt, with the cap where a server counts that, does not fit the model's context.
    CONTEXT_FULL = (CONTEXT_FULL, "Shorten the prompt or lower --max-tokens{longer_context}.")
    # The request is too large for some other limit.
    TOO_LONG = ("bad_request", "Shorten the prompt or lower --max-tokens.")
    NO_IMAGES = (
        "bad_request",
        "This model takes no images: choose one that does, or ask the text alone with --strip-diagrams.",
    )
    IMAGE_FILE = ("bad_request", "Put the file back, " + _RESUME)
    WRONG_API = ("bad_request", "Choose another with --api: {apis}.")
    NO_ROUTE = (
        "bad_request",
        "The model exists, but none of its hosts takes this request: remove a setting or the tools, or see the "
        "account's data policy.",
    )
    REJECTED = ("bad_request", "Check the model's settings and the prompt.")
    # A Python function that serves as the model raised an exception.
    RAISED = ("raised", "")
    # These two come as errors, but are replies: see `base.reply_in`.
    DECLINED = ("bad_request", "The provider's filter refused it.")
    OUTPUT_LIMIT = ("bad_request", "Raise --max-tokens.")


# No call to this model can succeed.
FATAL = frozenset(
    {
        Cause.AUTH,
        Cause.NO_MODEL,
        Cause.NO_CREDIT,
        Cause.DAILY_QUOTA,
        Cause.CANNOT_LOAD,
        Cause.SERVER_ENDED,
        Cause.REDIRECTED,
    }
)
# No call with these settings can.
UNSUITED = frozenset({Cause.BAD_SETTING, Cause.ALWAYS_THINKS, Cause.NO_IMAGES, Cause.WRONG_API, Cause.NO_ROUTE})
TRANSIENT = frozenset({Cause.SERVER, Cause.UNREACHABLE, Cause.MALFORMED, Cause.TIMEOUT, Cause.CRASHED})


class RequestFault(Exception):
    def __init__(
        self, cause: Cause, detail: str, retry_after: float | None = None, *, refused: bool = False, error: str = ""
    ) -> None:
        super().__init__(detail)
        self.cause = cause
        self.retry_after = retry_after
        # The request never arrived or was turned away, and so is not billed.
        self.refused = refused
        # All of the provider's error, of which `detail` has the message. It is never shown.
        self.error = error

    def failure(self, target: Target) -> Failure:
        kind, remedy = self.cause.value
        provider = target.provider
        remedy = remedy.format(
            apis=" or ".join(api for api in provider.apis if api != target.api),
            longer_context=f", or {provider.longer_context}" if provider.longer_context else "",
            credentials=_how_to_be_let_in(target),
            endpoint=target.endpoint,
            name=target.spec.name,
        )
        return Failure(kind, f"{target.spec.title}: {scrub(str(self), target.api_key())}. {remedy}".rstrip())


def _how_to_be_let_in(target: Target) -> str:
    provider = target.provider
    if target.spec.start_server:
        return "Have the server's command take its key as {key}."
    if target.key_envs:
        return f"Check the key in {' or '.join(target.key_envs)} and what it has access to, {_RESUME}"
    if provider.login and target.is_own_endpoint:
        return f"Run `{provider.login}` and check the project's access, {_RESUME}"
    usual = next((name for name in provider.key_envs if os.environ.get(name)), None)
    why = f": {usual} goes only to the provider's own address" if usual else ""
    or_else = f", or set {provider.url_env} to that address" if provider.url_env else ""
    return (
        f"No key was sent to {target.endpoint}{why}. "
        f"To send one, name its variable with --api-key-env {usual or 'NAME'}{or_else}, {_RESUME}"
    )


_KEY_LIKE = re.compile(
    r"\bya29\.[\w.-]{10,}|\bsk-[\w*.-]{6,}|\bAIza[\w-]{10,}|(?<=Bearer )[\w.~+/=-]{8,}|(?<=://)[^/\s]+(?=@)"
)


def scrub(text: str, key: str | None) -> str:
    """A provider's words as one short line, without keys or terminal control codes."""
    if key:
        # Placeholders such as "x" or "none" are also parts of ordinary words.
        text = re.sub(re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key)}\b", "[key]", text)
    text = _KEY_LIKE.sub("[key]", text)[:MAX_DETAIL]
    return " ".join("".join(c if c.isprintable() else " " for c in text).split()).rstrip(".?")


_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|billing_hard_limit"
    r"|_spend_limit_exceeded|usage_limit_exceeded|limit: 0\b(?!\.\d)"
    r"|credit balance is too low|reached your specified (workspace )?API usage limits"
)
_DAILY = re.compile(r"PerDay|per[ -]day")
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|API key (not valid|expired)|FAILED_PRECONDITION")
_NO_MODEL = re.compile(
    r"model_not_found|model not exist|supported API model names|not a valid model|(invalid|unknown) model"
    r"|model \S+ (does not exist|not found|(has been|is|was) (retired|deprecated|decommissioned))",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"request too large|context[ _](length|size|window)|input token count|too long|sequence length",
    re.IGNORECASE,
)
_CONTEXT_LENGTH = re.compile(r"(?:context length (?:is|of)(?: only)?|supports at most) (\d+)")
_BAD_SETTING = re.compile(
    r"unsupported_(parameter|value)|unknown_parameter|Unknown name|does not support|unexpected keyword"
    r"|is deprecated for this model|Extra inputs are not permitted|is not supported (on|for) this model|invalid think"
)
_WRONG_API = re.compile(r"(use|only supported in) \W?v1/(responses|completions)|not a chat model|chat template", re.I)
# OpenRouter says "No endpoints found for NAME" of a retired model.
_NO_ROUTE = re.compile(r"No (endpoints|allowed providers) (found|available|are available) (that|matching|for the sel)")
_FILTER_CODE = re.compile(r"invalid_prompt|content_filter|(bio|cyber)_policy|\w+_policy_violation")
_FILTERED = re.compile(
    r"(prompt|input) was flagged|requires moderation|Content Exists Risk|blocked by content filtering policy"
)
# Some gateways give the code invalid_prompt to a request that they cannot parse.
_UNPARSED = re.compile(r"invalid (\w+ )*request|invalid input|validation|expected", re.IGNORECASE)
_OUTPUT_LIMIT = re.compile(r"output limit was reached")
# Anthropic's errors in a stream or a batch have a type and no status.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
}

_NO_IMAGES = re.compile(
    r"(not|n't|no endpoints found that) (\w+ )?(supports?|accept|allow)\W[^.]{0,40}(image|vision|multi-?modal)"
    r"|(image|vision|multi-?modal)[^.]{0,40}(is|are) (not|only) (supported|enabled|allowed)"
    r"|not a multi-?modal|unknown variant \W*image_url|at most 0 image|missing data required for image",
    re.IGNORECASE,
)


def for_images(fault: RequestFault) -> RequestFault:
    """The fault of a request that held images. Servers refuse those under 400, 404 and 500 alike."""
    if fault.refused and _NO_IMAGES.search(fault.error):
        return RequestFault(Cause.NO_IMAGES, str(fault), refused=True)
    return fault


def stated_context(fault: RequestFault) -> int | None:
    """The limit that a refusal names. vLLM and SGLang count the whole cap against it, beside the prompt."""
    stated = _CONTEXT_LENGTH.search(fault.error)
    return int(stated[1]) if stated and fault.refused else None


def from_response(status: int, body: Any, headers: Mapping[str, str] | None = None) -> RequestFault:
    """The fault that an error response stands for. `body` is its JSON, or else its text."""
    headers = {name.lower(): value for name, value in (headers or {}).items()}
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    label = "" if status == 200 else f"HTTP {status}: "
    # A gateway that tired of waiting has not stopped the model behind it.
    refused = status not in (200, 504, 524)
    if status == 200:
        code = str(fields.get("code"))
        by_type = _STATUS_OF_TYPE.get(str(fields.get("type")), 400 if re.match("invalid_|context_", code) else 500)
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 429 if "rate_limit" in code else by_type
        refused = status < 500
    text = json.dumps(error)
    delay = _retry_after(headers, text)
    cause = _ending(str(fields.get("code")), str(fields.get("message") or error)) or _cause(status, text, delay)
    if cause is Cause.SERVER and headers.get("x-should-retry") == "false":
        cause = Cause.REJECTED
    detail = f"{label}{fields.get('message') or error or 'no details'}"
    return RequestFault(cause, detail, delay, refused=refused, error=text)


def _ending(code: str, message: str) -> Cause | None:
    """Some refusals and cut-offs come as errors. As failed calls they would leave the denominator."""
    if _OUTPUT_LIMIT.search(message):
        return Cause.OUTPUT_LIMIT
    is_mistake = _UNPARSED.search(message) or _TOO_LONG.search(message)
    return Cause.DECLINED if _FILTERED.search(message) or (_FILTER_CODE.fullmatch(code) and not is_mistake) else None


def _cause(status: int, text: str, delay: float | None) -> Cause:
    if _NO_CREDIT.search(text) or (status == 402 and delay is None):
        return Cause.NO_CREDIT
    if status == 413 or (status in (400, 422, 429) and _TOO_LONG.search(text)):
        return Cause.CONTEXT_FULL if status in (400, 422) else Cause.TOO_LONG
    if status in (402, 429):
        return Cause.DAILY_QUOTA if _DAILY.search(text) else Cause.RATE_LIMIT
    if status == 404 and _NO_ROUTE.search(text):
        return Cause.NO_ROUTE
    if status in (400, 404) and _WRONG_API.search(text):
        return Cause.WRONG_API
    if status in (401, 403, 407) or _BAD_KEY.search(text):
        return Cause.AUTH
    if status in (404, 405, 410, 501) or status < 400 or (status < 500 and _NO_MODEL.search(text)):
        return Cause.NO_MODEL
    if status in (408, 409, 425, 499) or status >= 500:
        return Cause.SERVER
    if re.search(r"thinking\.type\.(disabled|between_tools)\W+is not supported", text):
        return Cause.ALWAYS_THINKS
    return Cause.BAD_SETTING if _BAD_SETTING.search(text) else Cause.REJECTED


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit
    if advice := re.search(r'"retryDelay": "(\d+(\.\d+)?)s"', text):
        return float(advice[1])
    try:
        until = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, (until - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):  # A date with no time zone cannot be subtracted.
        return None
