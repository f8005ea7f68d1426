"""The settings that say which problems to read and which of them to ask."""

from typing import Final, Literal

from pydantic import Field, PositiveInt

from mathmark.settings import Settings

FRESH = "fresh"
HUB_PREFIX = "hf:"
# The `shuffle` of a run that was begun before format 3, when a limit took a file's first rows.
FIRST_ROWS: Final = "first rows"


class FileSpec(Settings):
    """How to read a user's table."""

    source: str
    # Our field name -> the file's column name.
    columns: dict[str, str] = Field(default_factory=dict)
    encoding: str = "utf-8"
    sheet: str | None = None


class DatasetSpec(FileSpec):
    """`source` is a named set, `fresh`, a hub data set or a path."""

    name: str | None = None
    split: str = "test"
    tolerance: str | None = None
    strip_diagrams: bool = False
    # The path of a paper's separate file of solutions.
    solutions: str | None = None

    @property
    def is_fresh(self) -> bool:
        return self.source.strip().lower() == FRESH


class Selection(Settings):
    subjects: tuple[str, ...] = ()
    levels: tuple[int, ...] = ()
    limit: PositiveInt | None = None
    # Seeds `fresh`, shuffling and balancing.
    seed: int = 0
    # Unless it is set, problems keep their order, and a limit that leaves some out takes a sample.
    shuffle: bool | Literal["first rows"] | None = None
    balance: tuple[Literal["subject", "level", "length_level", "problem_type", "tier"], ...] = ()
