"""Keep this machine's folders, and any secret in a run's settings, out of what is handed to other people."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from markupsafe import escape

from mathmark.hashing import digest

HIDDEN = "[hidden]"

_Value = TypeVar("_Value")
_SECRET_NAME = re.compile(r"key|token|secret|pass|auth|credential|cookie|signature|session|header", re.IGNORECASE)
_CREDENTIAL = re.compile(
    r"""
    ^(?:sk-|Bearer\ |Basic\ )
    | (?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}           # a long run of letters and digits
    | [a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}      # a UUID
    """,
    re.IGNORECASE | re.VERBOSE,
)
_IN_COMMAND = re.compile(
    r"""
    (?:                                             # after a flag or a variable such as --hf-token or API_KEY=
        (?:key|token|secret|password|credentials?)(?:=|\s+)["']?
        | ://[^\s/:@]*:(?=[^\s/@]+@)                # or as the password in an address
    )
    ([^\s"'@{$<-][^\s"'@]{3,})                      # but not {key}, a variable or the next flag
    | \b((?:sk-|hf_)[\w-]{16,})
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s'"]+""")
_SPECIAL_TOKEN = re.compile(r"<.*>|\[.*\]")
_ADDRESS = re.compile(r"\w+://[^/]*(.*)")
_ABSOLUTE_PATH = re.compile(
    r"""
    ^(?:\w+/)?((?:/|[A-Z]:\\).+)                    # the whole setting, perhaps after a provider's name
    | (?<=[\s=:])(/[^\s/:]+/[^\s:]+)                # a word of a command
    """,
    re.VERBOSE,
)
# Any other secret could also be a word or a number in a reply, so it is hidden only where it stands as a setting.
_UNMISTAKABLE = re.compile(r"(?=.*\d)(?=.*[a-z]).{12,}|(?:sk-|Bearer |Basic ).{8,}", re.IGNORECASE)
_PROMPT_SETTING = re.compile(r"system|stop|\w*template|\w*prompt")


def without_secrets(settings: Any) -> Any:
    """A run's settings or protocol, with each secret in `extra`, an address or a server's command replaced."""

    def hidden(value: Any, keys: tuple[str, ...]) -> Any:
        if isinstance(value, Mapping):
            return {key: hidden(each, (*keys, key)) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(hidden(each, keys) for each in value)
        for secret in _secrets_in(value, keys) if isinstance(value, str) else ():
            value = value.replace(secret, HIDDEN)
        return value

    return hidden(settings, ())


class Redaction:
    """Finds the paths and secrets in runs' records, and replaces them wherever else they turn up.

    A folder becomes a short checksum of its name, so that files of one name in two folders stay distinct.
    """

    def __init__(self, runs: Iterable[Any], home: Path | None = None) -> None:
        records = [[run.settings, run.inputs, run.protocol] for run in runs]
        texts = list(_texts(records, ()))
        self.secrets = {secret for text, keys in texts for secret in _secrets_in(text, keys)}
        found = {path: _shortened(path) for text, keys in texts for path in _paths_in(text, keys)}
        found |= {f"{home}/{name}": f"[home]/{name}" for name in ("raw/", "warehouse/", "cache.sqlite") if home}
        for secret in filter(_UNMISTAKABLE.fullmatch, self.secrets):
            # A header may only repeat another setting, such as the model's name.
            if secret not in json.dumps(without_secrets(records), default=str):
                found[secret] = HIDDEN
        spelt = {spell(old): spell(new) for old, new in found.items() for spell in (str, _in_json, _in_html)}
        self.replacements = sorted(spelt.items(), key=lambda pair: -len(pair[0]))

    def __call__(self, value: _Value) -> _Value:
        """The value with every text in it redacted. For a function, that is its results."""
        return cast(_Value, self._redacted(value)) if self.replacements else value

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, str):
            for old, new in self.replacements:
                value = str.replace(value, old, new)
            return value
        if isinstance(value, Mapping):
            return {self(key): self(each) for key, each in value.items()}
        if type(value) in (list, tuple):
            return type(value)(map(self, value))
        if is_dataclass(value) and not isinstance(value, type):
            return replace(value, **{field.name: self(getattr(value, field.name)) for field in fields(value)})
        return (lambda *arguments: self(value(*arguments))) if callable(value) else value


def _texts(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each text, with the keys that lead to it."""
    if isinstance(value, str):
        yield value, keys
    elif isinstance(value, Mapping):
        for key, each in value.items():
            yield key, ()
            yield from _texts(each, (*keys, key))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _texts(each, keys)


def _secrets_in(text: str, keys: tuple[str, ...]) -> list[str]:
    if "start_server" in keys:
        return [named or known for named, known in _IN_COMMAND.findall(text)]
    if "extra" in keys and text and not _SPECIAL_TOKEN.fullmatch(text):
        is_named_so = any(map(_SECRET_NAME.search, keys[keys.index("extra") + 1 :]))
        if is_named_so or _CREDENTIAL.search(text) or re.match(r"\w+://.*[@?]", text):
            return [text]
    # An address may hold no password or query, but some gateways take their key as a part of the path.
    address = _ADDRESS.fullmatch(text) if {"base_url", "endpoint"} & set(keys) else None
    return list(filter(_CREDENTIAL.search, re.split(r"[/, ]", address[1]))) if address else []


def _paths_in(text: str, keys: tuple[str, ...]) -> list[str]:
    if keys and _PROMPT_SETTING.fullmatch(keys[-1]):
        return []
    parts = [word.strip("'\"") for word in _WORD.findall(text)] if "start_server" in keys else [text]
    return [(whole or word).rstrip("/") for part in parts for whole, word in _ABSOLUTE_PATH.findall(part)]


def _shortened(path: str) -> str:
    name = re.split(r"[/\\]", path)[-1]
    return path if path == f"/{name}" else f"[folder-{digest(path.removesuffix(name), 4)}]/{name}"


def _in_json(text: str) -> str:
    return json.dumps(text)[1:-1]


def _in_html(text: str) -> str:
    return str(escape(text))
