"""The providers and their APIs. Whatever differs between them is an entry here, so that other code tests no name.

To add a provider, give it an entry, and a format module in `apis` if its API is a new one.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from mathmark.models.spec import ModelSpec


@dataclass(frozen=True)
class ApiTraits:
    # Its `base.ApiFormat` in the package `apis`.
    format: str
    # Another API that holds the same conversation. They share cache keys, so that a change pays for nothing again.
    keyed_as: str | None = None
    # For base models: a text is continued, with no turns, tools, images or reasoning effort.
    is_plain_text: bool = False
    takes_seed: bool = True
    # The cap that is sent if neither the user nor the provider has one.
    max_tokens: int | None = None
    # Some of its servers call a reply complete when the cap has ended it.
    hides_cut_offs: bool = False


CHAT_ONLY = {"chat": ApiTraits("openai_format")}
# The API's own default cap is 16, and a base model does not stop by itself.
_COMPLETIONS = ApiTraits("completions_format", is_plain_text=True, max_tokens=1024)
_OPENAI_APIS = CHAT_ONLY | {
    "responses": ApiTraits("responses_format", keyed_as="chat", takes_seed=False, hides_cut_offs=True),
    "completions": _COMPLETIONS,
}


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    # By the value of the setting `api`. The first is the default, unless `prefers_api` names another.
    apis: Mapping[str, ApiTraits] = field(default_factory=lambda: _OPENAI_APIS)
    # Given the settings, the model's name and whether the address is the provider's own.
    prefers_api: Callable[[ModelSpec, str, bool], str | None] = lambda spec, model, at_provider: None
    # The module in `apis` whose ApiClient carries the bytes. openai_client posts any JSON to the format's PATH.
    client: str = "openai_client"
    # The setting that moves a model to a cloud, and the provider that it has there.
    cloud: tuple[str, Callable[[ModelSpec], "Provider"]] | None = None
    # What the provider's own listings write before a model's name.
    model_prefix: str = ""

    url: str
    url_env: str | None = None
    # False if no server is involved, and `url` is only a word for the cache and the protocol.
    has_server: bool = True
    # The model's files are loaded on this machine, and it answers one call at a time.
    is_embedded: bool = False
    # Its models are callables that the Python API was given.
    is_function: bool = False
    # Its weights can change under one name, so other runs get its replies only with a revision or a digest.
    self_hosted: bool = False
    # Its server takes minutes to load, and is often started just before the run.
    is_waited_for: bool = False
    # A pattern for the end of a pasted address that the client adds by itself.
    url_suffix: str = ""

    # The first that is set wins. They go only to `url`'s host, to `other_hosts`, and to the address in `url_env`.
    key_envs: tuple[str, ...] = ()
    # A pattern for further hosts that only the provider runs.
    other_hosts: str | None = None
    needs_key: bool = True
    # How to get the credentials that its SDK finds without a key.
    login: str | None = None
    # The headers that its SDK reads from the environment, such as OPENAI_ORG_ID, are meant for it.
    owns_sdk_headers: bool = False

    cap_field: str = "max_tokens"
    # For an API that insists on a cap, or a model that needs one. Cache keys hold this one, also if it is raised.
    max_tokens: int | None = None
    raised_max_tokens: Callable[[str], int | None] = lambda model: None
    # On Chat Completions: the fields for a reasoning effort, and those that go with any setting at all.
    effort_fields: Callable[[str], dict[str, Any]] = lambda effort: {"reasoning_effort": effort}
    fields_with_settings: Mapping[str, Any] = field(default_factory=dict)
    takes_json_schema: bool = True
    takes_json_schema_in_completions: bool = False
    # With tools, every earlier turn of the model's must have `reasoning_content`, if only an empty one.
    wants_reasoning_back: bool = False
    takes_seed: bool = True
    # Why a model will not follow `temperature` or `top_p` under these settings, with {} for their names.
    ignores_sampling: Callable[[ModelSpec, str], str | None] = lambda spec, model: None

    # How to get a longer context, where that is up to the user.
    longer_context: str | None = None
    # Its default contexts, if on Chat Completions it cuts a prompt to them without saying so.
    silent_contexts: tuple[int, ...] = ()
    # It may be llama.cpp, which without an alias lists its file and answers to any name.
    may_serve_any_name: bool = True

    # Its id in genai-prices. Without one, a self-hosted model is not mistaken for its hosted namesake.
    price_list: str | None = None
    # Each reply says what was charged for it.
    reports_cost: bool = False
    # A project can make the dearer tier its default, which only a reply reveals.
    may_default_to_priority: bool = False
    # For each address.
    concurrency: int = 16
    # What a request counts for against a tokens-per-minute limit.
    tpm_counts: Literal["input", "cap", "used"] = "used"
    has_batches: bool = False


# The fields that can stand in `extra` of a model whose default is the Responses API. Any other is in Chat's words.
_RESPONSES_EXTRAS = frozenset(
    {"reasoning", "text", "include", "truncation", "max_output_tokens", "max_tool_calls", "parallel_tool_calls"}
    | {"service_tier", "store", "metadata", "user", "safety_identifier", "temperature", "top_p"}
    | {"prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"}
)
# Claude models before 4.6, which take a number of tokens to think for where later ones take an effort.
CLAUDE_WITH_BUDGET = re.compile(r"claude-(3|(haiku|sonnet|opus)-4(-[015])?(-\d{8}|-latest)?$)")


def _responses_if_it_reasons(spec: ModelSpec, model: str, at_provider: bool) -> str | None:
    """OpenAI's reasoning models take tools on Responses alone, but it has no seed and other names for much else."""
    reasons = re.match(r"gpt-[5-9]|o\d", model) and not re.search(r"search|audio", model)
    suits = spec.seed is None and not spec.api_version and spec.extra.keys() <= _RESPONSES_EXTRAS
    return "responses" if at_provider and reasons and suits else None


def _thinks(spec: ModelSpec) -> bool:
    return spec.reasoning_effort != "none" and spec.extra.get("thinking") != {"type": "disabled"}


def _vertex(spec: ModelSpec) -> Provider:
    location = spec.location or "global"
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    return replace(
        PROVIDERS["gemini"],
        url=f"https://{hosts.get(location, f'{location}-aiplatform')}.googleapis.com",
        url_env="GOOGLE_VERTEX_BASE_URL",
        key_envs=(),
        needs_key=False,
        login="gcloud auth application-default login",
        has_batches=False,
    )


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            name="openai",
            prefers_api=_responses_if_it_reasons,
            cloud=("deployment", lambda spec: AZURE),
            url="https://api.openai.com/v1",
            url_env="OPENAI_BASE_URL",
            key_envs=("OPENAI_API_KEY",),
            other_hosts=r"\w+\.api\.openai\.com",
            owns_sdk_headers=True,
            cap_field="max_completion_tokens",
            ignores_sampling=lambda spec, model: (
                "takes {} only with --reasoning-effort none" if model.startswith("gpt-6") and _thinks(spec) else None
            ),
            price_list="openai",
            may_default_to_priority=True,
            tpm_counts="cap",
            has_batches=True,
        ),
        Provider(
            name="anthropic",
            apis={"messages": ApiTraits("anthropic_format", takes_seed=False)},
            client="anthropic_client",
            url="https://api.anthropic.com",
            url_env="ANTHROPIC_BASE_URL",
            url_suffix=r"/v1(/messages)?",
            key_envs=("ANTHROPIC_API_KEY",),
            owns_sdk_headers=True,
            max_tokens=32_000,
            # What Anthropic advises for its highest efforts.
            raised_max_tokens=lambda model: (
                64_000 if model.startswith("claude-") and not CLAUDE_WITH_BUDGET.match(model) else None
            ),
            price_list="anthropic",
            has_batches=True,
        ),
        Provider(
            name="gemini",
            apis={"generate-content": ApiTraits("gemini_format")},
            client="gemini_client",
            cloud=("project", _vertex),
            model_prefix="models/",
            url="https://generativelanguage.googleapis.com",
            url_env="GOOGLE_GEMINI_BASE_URL",
            key_envs=("GOOGLE_API_KEY", "GEMINI_API_KEY"),
            ignores_sampling=lambda spec, model: (
                "may ignore temperature, as Gemini 4 Neon is reported to"
                if model.startswith("gemini-4") and spec.temperature is not None
                else None
            ),
            price_list="google",
            tpm_counts="input",
            has_batches=True,
        ),
        Provider(
            name="deepseek",
            url="https://api.deepseek.com",
            key_envs=("DEEPSEEK_API_KEY",),
            effort_fields=lambda effort: (
                {"thinking": {"type": "disabled"}} if effort == "none" else {"reasoning_effort": effort}
            ),
            takes_json_schema=False,
            wants_reasoning_back=True,
            ignores_sampling=lambda spec, model: (
                "ignores {} while it thinks; --reasoning-effort none turns thinking off" if _thinks(spec) else None
            ),
            price_list="deepseek",
        ),
        Provider(
            name="openrouter",
            url="https://openrouter.ai/api/v1",
            key_envs=("OPENROUTER_API_KEY",),
            effort_fields=lambda effort: {"reasoning": {"effort": effort}},
            # Otherwise it may pick a host that drops them.
            fields_with_settings={"provider": {"require_parameters": True}},
            price_list="openrouter",
            reports_cost=True,
        ),
        Provider(
            name="ollama",
            apis={
                "native": ApiTraits("ollama_format", keyed_as="chat"),
                **CHAT_ONLY,
                "completions": replace(_COMPLETIONS, format="ollama_raw_format"),
            },
            client="ollama_client",
            url="http://localhost:11434/v1",
            self_hosted=True,
            needs_key=False,
            longer_context="""give it a longer context, as with --extra '{"num_ctx": 16384}'""",
            # The usual one first.
            silent_contexts=(4096, 2048, 32_768, 262_144),
            may_serve_any_name=False,
            # It serves one request at a time; the second is there when the first ends.
            concurrency=2,
        ),
        Provider(
            name="vllm",
            url="http://localhost:8000/v1",
            self_hosted=True,
            is_waited_for=True,
            key_envs=("VLLM_API_KEY",),
            needs_key=False,
            takes_json_schema_in_completions=True,
            longer_context="start the server with a longer context",
        ),
        Provider(
            name="local",
            apis=CHAT_ONLY | {"completions": _COMPLETIONS},
            client="local_client",
            url="embedded",
            has_server=False,
            is_embedded=True,
            self_hosted=True,
            needs_key=False,
            # A small model can ramble until its context is full, at a few tokens a second.
            max_tokens=512,
            takes_json_schema_in_completions=True,
            takes_seed=False,
        ),
        Provider(
            name="python",
            apis={"function": ApiTraits("function_client")},
            client="function_client",
            url="in-process",
            has_server=False,
            is_function=True,
            self_hosted=True,
            needs_key=False,
            takes_json_schema=False,
        ),
    )
}

# Each resource has an address of its own.
AZURE: Provider = replace(
    PROVIDERS["openai"],
    prefers_api=lambda spec, model, at_provider: _responses_if_it_reasons(spec, model, True),
    url="",
    url_env="AZURE_OPENAI_ENDPOINT",
    url_suffix=r"/openai(/v1(/responses)?|/deployments/[^/]+)?",
    key_envs=("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
    other_hosts=r"[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)",
    owns_sdk_headers=False,
    price_list="azure",
    has_batches=False,
)
