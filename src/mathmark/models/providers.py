"""What can be known about a model without calling it."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from mathmark.callables import HELD
from mathmark.errors import InputError
from mathmark.hashing import digest
from mathmark.models.records import ModelCall
from mathmark.models.registry import PROVIDERS, ApiTraits, Provider
from mathmark.models.spec import ModelSpec

# Each would change what one call means, or what comes back.
RESERVED_EXTRAS = frozenset({"model", "messages", "contents", "input", "prompt", "stream", "n", "background"})
_CAP_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "num_predict")


@dataclass(frozen=True)
class Target:
    """A model's settings, resolved against the registry and the environment."""

    spec: ModelSpec
    provider: Provider
    # The name without its provider.
    model: str
    # The first address, under which replies are stored.
    endpoint: str
    api: str
    other_endpoints: tuple[str, ...] = ()
    # Made up for a server that mathmark has started.
    key: str | None = field(default=None, repr=False)

    @property
    def is_embedded(self) -> bool:
        return self.provider.is_embedded

    @property
    def api_traits(self) -> ApiTraits:
        return self.provider.apis[self.api]

    @property
    def replicas(self) -> list["Target"]:
        return [replace(self, endpoint=url, other_endpoints=()) for url in (self.endpoint, *self.other_endpoints)]

    @property
    def model_in_requests(self) -> str:
        return self.spec.deployment or self.model

    @cached_property
    def max_tokens(self) -> int | None:
        usual = self.provider.raised_max_tokens(self.model) or self.provider.max_tokens or self.api_traits.max_tokens
        return self.spec.max_tokens or usual

    @cached_property
    def output_cap(self) -> int | None:
        """The cap that the request carries, as a setting or in `extra`. Of several, the highest is the safe one."""
        extra = self.spec.extra
        groups = (extra, extra.get("generationConfig"), extra.get("options"))
        caps = [group.get(name) for group in groups if isinstance(group, dict) for name in _CAP_FIELDS]
        caps.append(self.spec.max_tokens)
        return max((cap for cap in caps if isinstance(cap, int) and cap > 0), default=self.max_tokens)

    @property
    def as_keyed(self) -> "Target":
        """The target whose request bodies make the cache keys, which must outlast a change of our defaults."""
        spec = self.spec.model_copy(update={"max_tokens": self.spec.max_tokens or self.provider.max_tokens})
        return replace(self, spec=spec, api=self.api_traits.keyed_as or self.api)

    @property
    def concurrency(self) -> int:
        usual = self.provider.concurrency * (1 + len(self.other_endpoints))
        return 1 if self.is_embedded else self.spec.concurrency or usual

    @property
    def is_at_provider(self) -> bool:
        return _is_providers_host(self.provider, self.endpoint)

    @property
    def is_own_endpoint(self) -> bool:
        return is_own_endpoint(self.provider, self.endpoint)

    @property
    def key_envs(self) -> tuple[str, ...]:
        """The variables whose value is sent to this address. Every request takes its key from here."""
        if self.spec.api_key_env:
            return (self.spec.api_key_env,)
        return self.provider.key_envs if self.is_own_endpoint else ()

    @property
    def folder(self) -> Path | None:
        """Where an embedded model's files are, if it was not named by a Hugging Face id."""
        path = Path(self.model).expanduser()
        return path.resolve() if self.is_embedded and path.is_dir() else None

    def api_key(self) -> str | None:
        return self.key or next(filter(None, (os.environ.get(name, "").strip() for name in self.key_envs)), None)

    def counted_tokens(self, input_tokens: int, output_tokens: int) -> int:
        """What a request counts for against a tokens-per-minute limit."""
        if self.provider.tpm_counts == "input":
            return input_tokens
        cap = self.max_tokens if self.provider.tpm_counts == "cap" else None
        return max(input_tokens + output_tokens, cap or 0)

    def seed(self, sample: int) -> int | None:
        """One seed for every sample would make them copies of each other."""
        return None if self.spec.seed is None else self.spec.seed + sample

    def stops(self, call: ModelCall) -> list[str]:
        has_own = self.spec.stop or "stop" in self.spec.extra
        run_on = call.run_on_stops if self.api_traits.is_plain_text and not has_own else ()
        return list(dict.fromkeys((*self.spec.stop, *call.stop, *run_on)))


def is_own_endpoint(provider: Provider, endpoint: str) -> bool:
    """Whether the provider's usual credentials may go there. Settings can come from anyone; the shell cannot.

    The address in the environment must match whole, since one gateway can serve many customers by path.
    """
    with suppress(InputError):
        if (given := os.environ.get(provider.url_env or "")) and endpoint == _clean_url(given, provider, ""):
            return True
    return _is_providers_host(provider, endpoint)


def _is_providers_host(provider: Provider, endpoint: str) -> bool:
    parts, others = urlsplit(endpoint), provider.other_hosts
    is_other = others and parts.scheme == "https" and re.fullmatch(others, parts.netloc)
    return bool(is_other) or parts[:2] == urlsplit(provider.url)[:2]


def resolve(spec: ModelSpec) -> Target:
    prefix, _, model = (part.strip() for part in spec.name.partition("/"))
    known = ", ".join(PROVIDERS)
    if not prefix or not model:
        raise InputError(
            f"The model {spec.name!r} must be written PROVIDER/NAME, as in openai/gpt-6-luna. "
            f"The providers are {known}."
        )
    provider = PROVIDERS.get(prefix.lower())
    if provider is None:
        raise InputError(
            f"{spec.name}: there is no provider {prefix!r}; the providers are {known}. For a Hugging Face "
            f"model write local/{spec.name}, and for an OpenAI-compatible server vllm/NAME with --base-url."
        )
    provider = _in_cloud(spec, provider)
    model = model.removeprefix(provider.model_prefix)
    first, *others = _endpoints(spec, provider) if provider.has_server else [provider.url]
    usual = provider.prefers_api(spec, model, first == provider.url) or next(iter(provider.apis))
    api = spec.api.strip().lower() if spec.api else usual
    if api not in provider.apis:
        raise InputError(f"{spec.name}: `api` must be {' or '.join(provider.apis)} for this provider.")
    return Target(spec, provider, model, first, api, tuple(others))


def _in_cloud(spec: ModelSpec, provider: Provider) -> Provider:
    owners = {each.cloud[0]: each for each in PROVIDERS.values() if each.cloud}
    for main, further in (("deployment", "api_version"), ("project", "location")):
        if getattr(spec, main) and provider is not owners[main]:
            raise InputError(f"{spec.name}: `{main}` is a setting of {owners[main].name}/ models only.")
        if getattr(spec, further) and not getattr(spec, main):
            raise InputError(f"{spec.name}: `{further}` needs a `{main}` as well.")
    return provider.cloud[1](spec) if provider.cloud and getattr(spec, provider.cloud[0]) else provider


def _endpoints(spec: ModelSpec, provider: Provider) -> list[str]:
    if spec.start_server:
        # The command decides what answers, and its port changes from run to run.
        return [f"started-server-{digest(spec.start_server, 12)}"]
    given = spec.base_url or os.environ.get(provider.url_env or "") or provider.url
    if not given:
        raise InputError(
            f"{spec.name}: give the address of its Azure resource, such as https://NAME.openai.azure.com, "
            f"with --base-url or in {provider.url_env}."
        )
    source = f"{spec.name}: {'--base-url' if spec.base_url else provider.url_env}"
    urls = [given] if isinstance(given, str) else given
    return list(dict.fromkeys(_clean_url(url, provider, source) for url in urls))


def _clean_url(url: str, provider: Provider, source: str) -> str:
    # The messages never repeat the address, which may hold a secret.
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if re.search(r",\s*https?://", url):
        raise InputError(f"{source} holds several addresses. Give --base-url once for each, or a list in a file.")
    if not usable or re.search(r"\s", url.strip()):
        raise InputError(f"{source} must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            f"{source} is stored with the results, so it cannot hold a user name, password or query. "
            "Put the key in an environment variable and name that with --api-key-env."
        )
    path = re.sub(f"({provider.url_suffix})$", "", parts.path.rstrip("/").removesuffix("/chat/completions"))
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


def endpoint_of(spec: ModelSpec) -> str:
    """The address that the model's calls go to. It never holds a credential."""
    return resolve(spec).endpoint


def check_model(spec: ModelSpec, *, batch: bool = False) -> None:
    """Raise InputError if the model cannot be used as asked. Calls nothing."""
    target = resolve(spec)
    if spec.api_key_env and not re.fullmatch(r"(?!AIza|gsk_|hf_\w{30})[A-Za-z_]\w*", spec.api_key_env):
        raise InputError(
            f"{spec.name}: --api-key-env takes the name of an environment variable, such as MY_KEY, "
            "and not the key itself."
        )
    if reserved := sorted(RESERVED_EXTRAS & spec.extra.keys()):
        raise InputError(f"{spec.name}: remove {reserved[0]!r} from `extra`; mathmark decides it.")
    try:
        json.dumps(spec.extra, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{spec.name}: `extra` must hold JSON values only ({error}).") from None
    if spec.base_url and not target.provider.has_server:
        raise InputError(
            f"{spec.name} runs on this machine and takes no --base-url. For a model on a server write vllm/NAME."
        )
    if target.provider.is_function and spec.name not in HELD:
        raise InputError(
            f"{spec.title} is a Python function, which only a Python program can give: "
            "mathmark.evaluate(model=function, ...), or for its unfinished run mathmark.resume(RUN, model=function)."
        )
    if target.is_embedded:
        _check_local(target)
    if spec.start_server or spec.checkpoint:
        _check_server_command(target, batch)
    if batch and (spec.deployment or spec.project or target.other_endpoints):
        raise InputError(f"{spec.name}: --batch does not work on Azure, on Vertex AI or with several addresses.")
    if batch and not target.provider.has_batches:
        *able, last = (name for name, provider in PROVIDERS.items() if provider.has_batches)
        raise InputError(f"{spec.name}: --batch works with {', '.join(able)} and {last} only. Run it without.")


def _check_server_command(target: Target, batch: bool) -> None:
    spec, command = target.spec, target.spec.start_server or ""
    try:
        shlex.split(command)
    except ValueError as error:
        raise InputError(f"{spec.name}: the command of --start-server cannot be read. {error}.") from None
    if "{port}" not in command and spec.start_server:
        raise InputError(f"{spec.name}: --start-server needs {{port}}, as in 'vllm serve FOLDER --port {{port}}'.")
    if ("{checkpoint}" in command) != bool(spec.checkpoint):
        raise InputError(f"{spec.name}: --checkpoint and {{checkpoint}} in --start-server go together.")
    if re.search(r"(?i)api[-_]key[ =]+(?![\"']?[{$])", command):
        raise InputError(f"{spec.name}: the command of --start-server is stored, so write {{key}} for its key.")
    if target.provider.client != "openai_client":
        raise InputError(f"{spec.name}: a model with --start-server is written vllm/NAME, whatever its engine.")
    if spec.base_url or spec.deployment or batch:
        raise InputError(f"{spec.name}: --start-server does not go with --base-url, --deployment or --batch.")


def _check_local(target: Target) -> None:
    name = target.spec.name
    if find_spec("mistralrs") is None:
        raise InputError(
            f"{name} needs the package mistralrs, which is not installed and has no build for Intel Macs or Windows "
            "on Arm. Run the model in Ollama as ollama/NAME, or in llama.cpp as vllm/NAME with --base-url."
        )
    if folder := target.folder:
        if not (folder / "config.json").is_file() or not any(folder.glob("*.safetensors")):
            raise InputError(f"{name}: the folder {folder} needs a config.json and .safetensors weights.")
    elif not re.fullmatch(r"(?!.*(--|\.\.))\w([\w.-]{0,94}\w)?(/\w([\w.-]{0,94}\w)?)?", target.model):
        raise InputError(
            f"{name}: {target.model!r} is neither a folder nor a Hugging Face id such as "
            "HuggingFaceTB/SmolLM2-360M-Instruct."
        )


def missing_key(spec: ModelSpec) -> str | None:
    """What to do, if the model needs an API key and has no usable one."""
    target = resolve(spec)
    if not target.provider.has_server:
        return None
    for replica in target.replicas:
        names, key = " or ".join(replica.key_envs), replica.api_key()
        if key and not (key.isascii() and key.isprintable()):
            return f"{spec.name}: {names} holds characters that no key has. Copy it again."
        # Someone's own server may well want no key.
        if not key and (spec.api_key_env or (replica.provider.needs_key and replica.is_at_provider)):
            return f"{spec.name} needs an API key. Set {names} in the environment."
    return None


def ignored_settings(target: Target) -> list[str]:
    """A sentence for each chosen setting that this model is known not to follow."""
    spec, provider, notes = target.spec, target.provider, []
    chosen = " and ".join(name for name in ("temperature", "top_p") if getattr(spec, name) is not None)
    if chosen and (note := provider.ignores_sampling(spec, target.model)):
        notes.append(note.format(chosen))
    if spec.seed is not None and not provider.takes_seed:
        notes.append("ignores seed, since its engine has none for a single request")
    elif spec.seed is not None and not target.api_traits.takes_seed:
        notes.append(f"ignores seed, since the {target.api.title()} API has none")
    if target.api_traits.is_plain_text and spec.reasoning_effort:
        notes.append("ignores the reasoning effort, since a plain completion has none")
    return [f"{spec.title} {note}." for note in notes]
