"""The settings that say which problems to read and which of them to ask."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Final, Literal, get_args

from pydantic import Field, PositiveInt

from mathmark.settings import IDENTITY, LIMIT, RESULT, SOURCE, Setting, Settings, always, one_or_many

FRESH = "fresh"
HUB_PREFIX = "hf:"
# The `shuffle` of a run that was begun before format 3, when a limit took a file's first rows.
FIRST_ROWS: Final = "first rows"

TOLERANCE = Setting(RESULT, "Marking", "X", "Accept numbers within 0.01, say, or within 1%")


def _columns(pairs: Sequence[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise ValueError('write FIELD=HEADER, such as "question=Problem text"')
    return {field.strip(): header.strip() for field, _, header in (pair.partition("=") for pair in pairs)}


class FileSpec(Settings):
    """How to read a user's table."""

    source: Annotated[str, Setting(SOURCE)]
    # Our field name -> the file's column name.
    columns: Annotated[
        dict[str, str], Setting(RESULT, "Files", "FIELD=HEADER", "Map a column", flag="column", parse=_columns)
    ] = Field(default_factory=dict)
    encoding: Annotated[str, Setting(RESULT, "Files", "NAME", "The file's encoding, such as cp1252")] = "utf-8"
    sheet: Annotated[str | None, Setting(RESULT, "Files", "NAME", "The sheet of a workbook")] = None


class DatasetSpec(FileSpec):
    """`source` is a named set, `fresh`, a hub data set or a path."""

    name: Annotated[str | None, Setting(IDENTITY)] = None
    split: Annotated[str, Setting(RESULT, "Problems", "NAME", "Of a named or hub set", recorded=always)] = "test"
    tolerance: Annotated[str | None, TOLERANCE] = None
    strip_diagrams: Annotated[
        bool, Setting(RESULT, "Problems", help="Ask problems without pictures or diagram source", recorded=always)
    ] = False
    solutions: Annotated[str | None, Setting(RESULT, "Problems", "FILE", "A paper's separate file of solutions")] = None
    root: Annotated[str | None, Setting(SOURCE, "Problems", "DIR", "A paper may include any file below this")] = None
    accept_reading: Annotated[bool, Setting(LIMIT, "Problems", help="Run a paper despite doubts about it")] = False

    @property
    def is_fresh(self) -> bool:
        return self.source.strip().lower() == FRESH


_Label = Literal["subject", "level", "length_level", "problem_type", "tier"]
_selecting = partial(Setting, RESULT, "Problems", recorded=always)


class Selection(Settings):
    subjects: Annotated[tuple[str, ...], one_or_many, _selecting("S", "Only this subject", flag="subject")] = ()
    levels: Annotated[tuple[int, ...], one_or_many, _selecting("N", "Only this level", flag="level")] = ()
    limit: Annotated[PositiveInt | None, _selecting("N", "A seeded sample of N from each data set", common=True)] = None
    seed: Annotated[int, _selecting("N", "Chooses the problems, not the replies; see --model-seed")] = 0
    # Unless it is set, problems keep their order, and a limit that leaves some out takes a sample.
    shuffle: Annotated[
        bool | Literal["first rows"] | None, _selecting(help="With --no-shuffle, --limit takes the first problems")
    ] = None
    balance: Annotated[
        tuple[_Label, ...], one_or_many, _selecting("LABEL", f"Sample evenly over {', '.join(get_args(_Label))}")
    ] = ()
