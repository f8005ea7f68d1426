"""A model to call, with its endpoint, limits and the settings that shape its replies."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from mathmark.settings import Settings

# These become parts of an address.
_CloudName = Annotated[str, Field(pattern=r"^\w[\w.:-]*$")]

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

    # Names the weights. Replies are cached apart for each revision; it is sent nowhere.
    revision: _Word | None = None
    step: int | None = Field(default=None, ge=0, lt=2**63)
    tags: tuple[_Word, ...] = ()

    @field_validator("revision", mode="before")
    @classmethod
    def _revision_as_text(cls, given: Any) -> Any:
        return str(given) if type(given) is int else given

    @field_validator("tags", mode="before")
    @classmethod
    def _tags_as_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class ModelSpec(CheckpointSpec):
    # PROVIDER/NAME
    name: str
    # What the tables call it, so that one model can appear twice with different settings.
    label: str | None = None
    # Several are replicas of one model.
    base_url: str | tuple[str, ...] | None = None
    api_key_env: str | None = None
    # One of the provider's `apis`.
    api: str | None = None
    # Azure OpenAI.
    deployment: _CloudName | None = None
    api_version: _CloudName | None = None
    # Vertex AI.
    project: _CloudName | None = None
    location: Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]*$")] | None = None

    temperature: NonNegativeFloat | None = None
    top_p: float | None = Field(default=None, gt=0, le=1)
    max_tokens: PositiveInt | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    stop: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    # Passed to the provider as given.
    extra: dict[str, Any] = Field(default_factory=dict)

    # By default, what suits the provider.
    concurrency: PositiveInt | None = None
    rpm: PositiveFloat | None = None
    tpm: PositiveFloat | None = None
    # Seconds of silence, not of the whole request.
    timeout: PositiveFloat = 600
    stream: bool = True
    retries: NonNegativeInt = 6
    price: Price | None = None

    @field_validator("base_url", mode="before")
    @classmethod
    def _one_address_is_no_list(cls, given: Any) -> Any:
        return next(iter(given), None) if isinstance(given, list | tuple) and len(given) < 2 else given

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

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


def _json_object(given: Any) -> dict[str, Any]:
    try:
        extra = json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        extra = None
    if not isinstance(extra, Mapping):
        raise ValueError("""extra: give a JSON object, with names in double quotes, such as '{"top_k": 20}'""")
    return dict(extra)
