"""Build a run's settings from an experiment file and from flags, with errors that name the key."""

import difflib
import logging
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mathmark.datasets.specs import HUB_PREFIX
from mathmark.errors import InputError
from mathmark.experiment.settings import Experiment
from mathmark.judging.template import unknown_placeholders
from mathmark.models.spec import ModelSpec
from mathmark.settings import Settings

logger = logging.getLogger(__name__)

MAX_TEXT_FILE_BYTES = 1_000_000
MAX_DEPTH = 50

AnySettings = TypeVar("AnySettings", bound=Settings)

_HOW_TO_GIVE = {
    "models": "name a model, such as --model openai/gpt-6-luna",
    "datasets": "name the problems, such as --dataset math500, --dataset fresh or a file",
}


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_FILE_BYTES:
            raise InputError(f"{path} is larger than {MAX_TEXT_FILE_BYTES:,} bytes. Is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_experiment_file(path: Path) -> dict[str, Any]:
    """The file's settings, not yet checked. Paths in it are taken from its own folder."""
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path} is not a .toml experiment file. A file of problems goes after --dataset.")
    try:
        given = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Text with backslashes needs 'single quotes'.") from error
    except RecursionError:
        given = None
    if given is None or _depth(given) > MAX_DEPTH:
        raise InputError(f"{path} nests its lists or tables more than {MAX_DEPTH} deep. Is it the right file?")
    folder = path.resolve().parent
    if "datasets" in given:
        given["datasets"] = [_anchored(dataset, folder) for dataset in as_list(given["datasets"])]
    for model in as_list(given.get("models")):
        if isinstance(model, dict) and "checkpoint" in model:
            model["checkpoint"] = [str(folder / Path(str(path)).expanduser()) for path in as_list(model["checkpoint"])]
    if "scorers" in given:
        given["scorers"] = [anchored_scorer(str(scorer), folder) for scorer in as_list(given["scorers"])]
    own = [
        strategy
        for dataset in given.get("datasets", ())
        if isinstance(dataset, dict)
        for strategy in (*as_list(dataset.get("strategies")), *as_list(dataset.get("strategy")))
    ]
    for strategy in (*as_list(given.get("strategies")), *own):
        if isinstance(strategy, dict):
            for key in ("template", "system"):
                if f"{key}_file" in strategy:
                    file = folder / str(strategy[f"{key}_file"])
                    strategy |= {key: read_text(file), f"{key}_file": str(file)}
            if "examples" in strategy:
                strategy["examples"] = _anchored(strategy["examples"], folder)
    prompt = {key: read_judge_template(folder / str(given[key])) for key in given.keys() & {"judge_template"}}
    return {"name": path.stem} | given | prompt


def read_judge_template(path: Path) -> dict[str, str]:
    """The run keeps the text, so the file is read only once."""
    text = read_text(path)
    if unknown := unknown_placeholders(text):
        logger.warning("%s: no placeholder is called %s, so that is sent as it stands.", path, " or ".join(unknown))
    return {"file": str(path.resolve()), "text": text}


def anchored_scorer(name: str, folder: Path | None = None) -> str:
    """Make the path in `file.py:function` absolute, so that workers and a later resume find it."""
    return str((folder or Path.cwd()) / name) if ".py:" in name else name


def as_list(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple) else [given]


def checked(kind: type[AnySettings], given: Mapping[str, Any], source: Path | None = None) -> AnySettings:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        details = error.errors()
        # A list whose only entry failed is also reported as too short, which would mislead.
        causes = [each for each in details if each["type"] != "too_short"] or details
        message = "; ".join(_explain(kind, each) for each in causes)
        raise InputError(f"{source or 'Settings'}: {message}.") from error


def fault_in_words(error: ErrorDetails) -> str:
    message = error["msg"].removeprefix("Value error, ")
    return f"{message[0].lower()}{message[1:]}"


def _depth(given: Any) -> int:
    depth, level = 0, [given]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    return depth


def _anchored(dataset: Any, folder: Path) -> Any:
    if isinstance(dataset, dict) and "source" in dataset:
        return dataset | {
            key: _anchored(dataset[key], folder) for key in ("source", "solutions", "root") if key in dataset
        }
    if isinstance(dataset, str) and Path(dataset).suffix and not dataset.startswith(HUB_PREFIX):
        return str(folder / Path(dataset).expanduser())
    return dataset


def _explain(kind: type[Settings], error: ErrorDetails) -> str:
    names = [part for part in error["loc"] if isinstance(part, str)]
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"unknown key {where!r} ({_hint(kind, names)})"
    if error["type"] in ("missing", "too_short") and where in _HOW_TO_GIVE:
        return _HOW_TO_GIVE[where]
    return f"{where}: {fault_in_words(error)}" if where else fault_in_words(error)


def _hint(kind: type[Settings], names: list[str]) -> str:
    *tables, key = names
    for table in tables:
        kind = kind.tables()[table]
    known = kind.model_fields
    if tables and key in Experiment.model_fields:
        return "it belongs at the top of the file, before any [[table]]"
    if not tables and key in ModelSpec.model_fields:
        return "it belongs in a [[models]] table"
    close = difflib.get_close_matches(key.lower(), known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"the keys are {', '.join(known)}"
