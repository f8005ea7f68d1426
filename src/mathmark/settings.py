"""How a setting is declared. Its flag, its place in the protocol and whether a resume may change it all follow."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto
from typing import Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict

# In the order of `--help`. A command takes its flags by these.
Heading = Literal["Run", "Problems", "Files", "Prompt", "Sampling", "Checkpoint", "Endpoint", "Limits", "Marking"]

one_or_many = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])


class Role(Enum):
    # It can change a result, so its value is in the protocol and the fingerprint.
    RESULT = auto()
    # It tells a run, or a part of one, from others. A new one of a run's own changes every fingerprint.
    IDENTITY = auto()
    # Models, files and prompts. The protocol describes what it leads to, such as a file's checksum.
    SOURCE = auto()
    # Where a model is called. The protocol has the endpoint that results.
    ADDRESS = auto()
    # Who pays, and what.
    ACCOUNT = auto()
    # How fast and how far a run may go.
    LIMIT = auto()

    @property
    def may_change(self) -> bool:
        """Whether a run can be resumed with another value."""
        return self in (ACCOUNT, LIMIT)


RESULT, IDENTITY, SOURCE, ADDRESS, ACCOUNT, LIMIT = Role


@dataclass(frozen=True)
class Setting:
    """Goes in a field's `Annotated`. A field without one is a result with no flag."""

    role: Role = RESULT
    # With a heading it is also a flag, and a keyword of `evaluate`.
    heading: Heading | None = None
    metavar: str | None = None
    help: str = ""
    _: KW_ONLY
    # If not the field's own name.
    flag: str | None = None
    # Listed first in `--help`.
    common: bool = False
    # A model's setting that also has a --judge- flag, for judges, the grader and the labeller alone.
    for_judges: bool = False
    # From what was typed to the field's value, where they differ. It may raise ValueError.
    parse: Callable[[Any], Any] | None = None
    # Given its group of settings, whether a result is in the protocol. By default it is unless it has its default,
    # so that a new setting changes no earlier run's fingerprint.
    recorded: Callable[[Any], object] | None = None


def always(_settings: object) -> bool:
    return True


class Settings(BaseModel):
    """Immutable, and an unknown key is an error so that a typo is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {
            name: next((each for each in field.metadata if isinstance(each, Setting)), Setting())
            for name, field in cls.model_fields.items()
        }

    @classmethod
    def with_role(cls, *roles: Role) -> list[str]:
        return [name for name, setting in cls.declared().items() if setting.role in roles]

    @classmethod
    def tables(cls) -> dict[str, type["Settings"]]:
        """The fields that hold further settings, with the class of those."""
        return {
            name: kind
            for name, field in cls.model_fields.items()
            for kind in types_in(field.annotation)
            if isinstance(kind, type) and issubclass(kind, Settings)
        }

    def for_protocol(self) -> dict[str, Any]:
        changed = self.model_dump(include=set(self.with_role(RESULT)), exclude_defaults=True)
        declared = self.declared().items()
        recorded = {name for name, each in declared if (each.recorded(self) if each.recorded else name in changed)}
        return self.model_dump(mode="json", include=recorded)


def types_in(annotation: Any) -> Iterator[Any]:
    """The type and everything inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from types_in(inner)
