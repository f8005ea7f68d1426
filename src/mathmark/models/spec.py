"""A model to call, with its endpoint, limits and the settings that shape its replies."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from mathmark.settings import ACCOUNT, ADDRESS, IDENTITY, LIMIT, RESULT, SOURCE, Setting, Settings, one_or_many

# These become parts of an address.
_CloudName = Annotated[str, Field(pattern=r"^\w[\w.:-]*$")]
_Region = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")]

_Word = Annotated[str, Field(min_length=1)]


class Price(Settings):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, given: Any) -> Any:
        """Also as the command line writes it, "0.15,0.60", or as two numbers."""
        if isinstance(given, dict | Price):
            return given
        pair = [part.strip() for part in given.split(",")] if isinstance(given, str) else given
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise ValueError("give dollars for a million input and output tokens, such as 0.15,0.60")
        return {"input": pair[0], "output": pair[1]}


class CheckpointSpec(Settings):
    """Which state of a model's training is meant."""

    # It is sent nowhere.
    revision: Annotated[
        _Word | None,
        Setting(RESULT, "Checkpoint", "TEXT", "Names the weights. Runs of one revision share cached replies"),
    ] = None
    step: Annotated[
        int | None, Field(ge=0, lt=2**63), Setting(RESULT, "Checkpoint", "N", "The model's training step, for curves")
    ] = None
    tags: Annotated[
        tuple[_Word, ...],
        one_or_many,
        Setting(RESULT, "Checkpoint", "TAG", "Such as the name of its training", flag="model_tag"),
    ] = ()

    @field_validator("revision", mode="before")
    @classmethod
    def _revision_as_text(cls, given: Any) -> Any:
        return str(given) if type(given) is int else given


def _with_line_breaks(texts: Sequence[str]) -> list[str]:
    """A typed \\n is a line break, unless it begins a LaTeX command."""
    return [re.sub(r"\\n(?![a-z])", "\n", text) for text in texts]


def _json_object(given: Any) -> dict[str, Any]:
    try:
        extra = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        extra = None
    if not isinstance(extra, Mapping):
        raise ValueError("""give a JSON object as `extra`, with names in double quotes, such as '{"top_k": 20}'""")
    return dict(extra)


class ModelSpec(CheckpointSpec):
    # PROVIDER/NAME
    name: str
    # What the tables call it, so that one model can appear twice with different settings.
    label: Annotated[str | None, Setting(IDENTITY)] = None
    base_url: Annotated[
        str | tuple[str, ...] | None,
        Setting(ADDRESS, "Endpoint", "URL", "The model's address; several are replicas", for_judges=True),
    ] = None
    start_server: Annotated[
        _Word | None,
        Setting(RESULT, "Checkpoint", "COMMAND", "Run this server while it is needed; {port} is filled in"),
    ] = None
    checkpoint: Annotated[
        tuple[Annotated[_Word, BeforeValidator(lambda given: str(given) if isinstance(given, Path) else given)], ...],
        one_or_many,
        Setting(SOURCE, "Checkpoint", "PATH|GLOB", "Weights for {checkpoint} in --start-server; each gets a run"),
    ] = ()
    api_key_env: Annotated[
        str | None, Setting(ACCOUNT, "Endpoint", "VARIABLE", "The environment variable with the key", for_judges=True)
    ] = None
    api: Annotated[
        str | None, Setting(RESULT, "Sampling", "NAME", "chat, responses, or completions for a base model")
    ] = None
    deployment: Annotated[
        _CloudName | None, Setting(RESULT, "Endpoint", "NAME", "Call an openai/ model in this Azure deployment")
    ] = None
    api_version: Annotated[
        _CloudName | None, Setting(ADDRESS, "Endpoint", "DATE", "A dated version of Azure's API, in place of v1")
    ] = None
    project: Annotated[
        _CloudName | None, Setting(ADDRESS, "Endpoint", "ID", "Call a gemini/ model in this Vertex AI project")
    ] = None
    location: Annotated[_Region | None, Setting(ADDRESS, "Endpoint", "REGION", "Vertex AI's region (global)")] = None

    temperature: Annotated[NonNegativeFloat | None, Setting(RESULT, "Sampling", "T", "Sent only if given")] = None
    top_p: Annotated[float | None, Field(gt=0, le=1), Setting(RESULT, "Sampling", "P", "Sent only if given")] = None
    max_tokens: Annotated[
        PositiveInt | None,
        Setting(RESULT, "Sampling", "N", "The cap on a reply, reasoning included", common=True, for_judges=True),
    ] = None
    seed: Annotated[
        int | None, Setting(RESULT, "Sampling", "N", "Seeds the replies: sample n is sent N + n", flag="model_seed")
    ] = None
    reasoning_effort: Annotated[str | None, Setting(RESULT, "Sampling", "LEVEL", "Such as none, low or high")] = None
    stop: Annotated[
        tuple[_Word, ...],
        one_or_many,
        Setting(RESULT, "Sampling", "TEXT", "End a reply before this", parse=_with_line_breaks),
    ] = ()
    extra: Annotated[
        dict[str, Any],
        BeforeValidator(_json_object),
        Setting(RESULT, "Sampling", "JSON", "Further fields for each request, in the provider's own words"),
    ] = Field(default_factory=dict)

    concurrency: Annotated[
        PositiveInt | None, Setting(LIMIT, "Limits", "N", "Requests at once for each model (16; 2 for Ollama)")
    ] = None
    rpm: Annotated[PositiveFloat | None, Setting(LIMIT, "Limits", "N", "Requests a minute for each model")] = None
    tpm: Annotated[PositiveFloat | None, Setting(LIMIT, "Limits", "N", "Tokens a minute for each model")] = None
    timeout: Annotated[PositiveFloat, Setting(LIMIT, "Limits", "SECONDS", "The longest silence in a request")] = 600
    stream: Annotated[bool, Setting(LIMIT, "Limits", help="Receive replies as they are written")] = True
    retries: Annotated[NonNegativeInt, Setting(LIMIT, "Limits", "N", "For one request's passing faults")] = 6
    price: Annotated[
        Price | None,
        Setting(ACCOUNT, "Limits", "IN,OUT", "Dollars for a million tokens, where not known", for_judges=True),
    ] = None

    @field_validator("base_url", mode="before")
    @classmethod
    def _one_address_is_no_list(cls, given: Any) -> Any:
        return next(iter(given), None) if isinstance(given, list | tuple) and len(given) < 2 else given

    @model_validator(mode="before")
    @classmethod
    def _seed_out_of_extra(cls, given: Any) -> Any:
        """Sent as it stands, it would make every sample the same. Gemini and Ollama have theirs one level down."""
        if not (isinstance(given, dict) and "extra" in given):
            return given
        extra, seed = _json_object(given["extra"]), given.get("seed")
        for group in (None, "generationConfig", "generation_config", "options"):
            fields = extra.get(group) if group else extra
            # A negative seed asks llama.cpp for a random one.
            if isinstance(fields, dict) and isinstance(fields.get("seed"), int) and fields["seed"] >= 0:
                rest = {name: value for name, value in fields.items() if name != "seed"}
                extra, seed = extra | {group: rest} if group else rest, fields["seed"] if seed is None else seed
        return given | {"extra": extra, "seed": seed}

    @property
    def title(self) -> str:
        return self.label or self.name
