"""Which weights answer under a model's name, as far as the user's own server or folder tells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from mathmark.errors import InputError
from mathmark.hashing import digest
from mathmark.models.apis.base import Json
from mathmark.models.apis.lookup import entries, get_json
from mathmark.models.providers import Target
from mathmark.models.weight_files import contents_digest, stamp_of, weight_files

_LONGEST_TEXT = 500
_NAMES_SHOWN = 5
# What engines put in `owned_by` when they list their models. Ollama puts the namespace of its registry.
_ENGINES = ("vllm", "sglang", "llamacpp", "library")


@dataclass(frozen=True, kw_only=True)
class Served:
    """What was known of a model when a run began. The run's protocol keeps it."""

    is_self_hosted: bool
    # Of the weights themselves, so it shows them to be the same.
    digest: str | None = None
    # Of the files that a started server loads: while it is the same, they need not be read again.
    stamp: str | None = None
    # What each replica that answered calls its weights, by its address. A path can show only that they differ.
    weights: Mapping[str, str] = field(default_factory=dict)
    # The most tokens that a prompt and its reply can have together.
    context: int | None = None
    # Why nothing may be sent to it just now. Its cached replies can still be used.
    refusal: str | None = None


def served_name(target: Target) -> str:
    revision = f"@{target.spec.revision}" if target.spec.revision else ""
    return f"{target.provider.name}/{target.model}{revision} at {target.endpoint}"


def folder_identity(folder: Path) -> str:
    return digest([(path.name, path.stat().st_size, int(path.stat().st_mtime)) for path in _model_files(folder)])


def identify(target: Target, *, ask: bool = True) -> Served:
    """Without `ask`, no server is contacted."""
    if target.is_embedded:
        return _on_disk(target)
    if target.spec.start_server:
        return _to_be_loaded(target)
    # Engines speak these APIs, and so can be reached under any provider that has one.
    is_elsewhere = not (target.is_at_provider or target.provider.apis.keys().isdisjoint(("chat", "messages")))
    # A training step gives away a checkpoint behind a proxy that does not say what it serves.
    is_self_hosted = target.provider.self_hosted or (is_elsewhere and target.spec.step is not None)
    if not (ask and target.provider.has_server and (is_self_hosted or is_elsewhere)):
        return Served(is_self_hosted=is_self_hosted)
    replicas = [_ask(replica) for replica in target.replicas]
    refusals = [each.refusal for each in replicas if each.refusal]
    if len(digests := sorted({each.digest for each in replicas if each.digest})) > 1:
        raise InputError(f"The replicas of {target.spec.title} serve different weights: {', '.join(digests)}.")
    return Served(
        is_self_hosted=is_self_hosted or any(each.is_self_hosted for each in replicas),
        digest=next(iter(digests), None),
        weights={url: name for each in replicas for url, name in each.weights.items()},
        context=max((each.context for each in replicas if each.context), default=None),
        refusal=next(iter(refusals), None),
    )


def _model_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.suffix in (".safetensors", ".json", ".jinja"))


def _on_disk(target: Target) -> Served:
    from mathmark.models.apis.local_worker import downloaded

    if folder := target.folder:
        # Sizes and times survive a copy of other weights, so the bytes are read.
        found = contents_digest(tuple(_model_files(folder)))
        return Served(is_self_hosted=True, digest=found, weights={target.endpoint: folder_identity(folder)[:16]})
    if snapshot := downloaded(target.model):
        return Served(is_self_hosted=True, digest=snapshot.name, weights={target.endpoint: snapshot.name})
    return Served(is_self_hosted=True)


def _to_be_loaded(target: Target) -> Served:
    if missing := [path for path in target.spec.checkpoint if not Path(path).exists()]:
        return Served(is_self_hosted=True, refusal=f"{target.spec.title}: its checkpoint {missing[0]} is gone.")
    if not (files := weight_files(target.spec)):
        return Served(is_self_hosted=True)
    stamp, found = stamp_of(files), contents_digest(files)
    return Served(is_self_hosted=True, digest=found, stamp=stamp, weights={target.endpoint: found[:16]})


def _ask(target: Target) -> Served:
    root = target.endpoint.removesuffix("/v1")
    if "native" in target.provider.apis:
        return _ask_ollama(target, root)
    listing = f"{target.endpoint}/models" if "chat" in target.provider.apis else f"{root}/v1/models"
    listed = entries(get_json(target, listing), "data")
    engine = next((each["owned_by"] for each in listed if each.get("owned_by") in _ENGINES), None)
    if engine == "library":
        return _ask_ollama(target, root)
    if not (listed and (engine or target.provider.self_hosted)):
        return Served(is_self_hosted=False)
    if (entry := _entry_of(target, listed)) is None:
        # SGLang and llama.cpp answer to any name, so a run would measure another model than it says.
        names = ", ".join(repr(str(each.get("id"))[:_LONGEST_TEXT]) for each in listed[:_NAMES_SHOWN])
        refusal = (
            f"{target.spec.name}: the server at {target.endpoint} serves {names}, and not {target.model!r}. "
            "Use its name for the model, or start it with the model that you mean."
        )
        return Served(is_self_hosted=True, refusal=refusal)
    if engine == "sglang":
        # Its `root` only repeats the served name. A trainer that swaps weights in place can number them.
        info = get_json(target, f"{root}/model_info")
        path, version = _text(info.get("model_path")), _text(info.get("weight_version"))
        name = f"{path}@{version}" if path and version not in (None, "default") else path
    else:
        name = _text(entry.get("root")) or (_text(entry.get("id")) if _is_file(entry) else None)
    meta = entry.get("meta")
    context = entry.get("max_model_len") or (meta.get("n_ctx") if isinstance(meta, dict) else None)
    return Served(
        is_self_hosted=True,
        weights={target.endpoint: name} if name else {},
        context=context if type(context) is int and 0 < context < 2**31 else None,
    )


def _ask_ollama(target: Target, root: str) -> Served:
    names = (target.model.lower(), f"{target.model.lower()}:latest")
    listed = entries(get_json(target, f"{root}/api/tags"), "models")
    found = next((_text(each.get("digest")) for each in listed if str(each.get("name")).lower() in names), None)
    return Served(is_self_hosted=True, digest=found, weights={target.endpoint: found} if found else {})


def _entry_of(target: Target, listed: list[Json]) -> Json | None:
    # SGLang takes an adapter as BASE:ADAPTER, and a proxy may list a pattern.
    for name in (target.model, target.model.partition(":")[0]):
        for entry in listed:
            known, aliases = str(entry.get("id")), entry.get("aliases")
            if name == known or fnmatchcase(name, known) or (isinstance(aliases, list) and name in aliases):
                return entry
    return listed[0] if len(listed) == 1 and _is_file(listed[0]) else None


def _is_file(entry: Json) -> bool:
    """llama.cpp with no alias lists its file, and is asked under any name."""
    return entry.get("owned_by") in ("llamacpp", None) and "gguf" in str(entry.get("id")).lower()


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and len(value) <= _LONGEST_TEXT else None
