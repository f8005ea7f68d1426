"""Lay flat options, as flags and `evaluate` give them, over a run's nested settings."""

import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from mathmark.datasets.specs import DatasetSpec, FileSpec, Selection
from mathmark.errors import InputError
from mathmark.experiment.effects import check_keys_in_file
from mathmark.experiment.files import (
    anchored_scorer,
    as_list,
    checked,
    fault_in_words,
    read_experiment_file,
    read_judge_template,
    read_text,
)
from mathmark.experiment.settings import Experiment, Import, OneModel, RunSettings
from mathmark.models.costs.prices import is_listed
from mathmark.models.spec import ModelSpec
from mathmark.prompts.strategies import Strategy
from mathmark.settings import ACCOUNT, ADDRESS, LIMIT, SOURCE, Setting, Settings

# What an option sets: the run, or each of its models, judges, data sets or strategies.
Scope = Literal["run", "model", "judge", "dataset", "strategy"]
Values = dict[str, Any]


@dataclass(frozen=True)
class Option:
    """A field, under the name that it has as a flag and as a keyword."""

    name: str
    scope: Scope
    field: str
    info: FieldInfo
    setting: Setting

    @property
    def heading(self) -> str | None:
        return "Marking" if self.scope == "judge" else self.setting.heading

    @property
    def is_common(self) -> bool:
        return self.setting.common and self.scope != "judge"

    @property
    def help(self) -> str:
        if self.scope == "judge":
            return f"As --{self.field.replace('_', '-')}, for judges, grader, labeller and reader alone"
        return self.setting.help

    def value_of(self, typed: Any) -> Any:
        """The field checks what was typed after a flag, and a ValueError says what is wrong with it."""
        value = self.setting.parse(typed) if self.setting.parse else typed
        try:
            # A source is whole only once the other options are laid over it.
            if self.setting.role is not SOURCE:
                TypeAdapter(self.info.rebuild_annotation()).validate_python(value)
        except ValidationError as error:
            raise ValueError(fault_in_words(error.errors()[0])) from None
        return value


@cache
def options_of(kind: type[Settings]) -> list[Option]:
    """Of two fields with one name, the run's own gets the option."""
    scopes: dict[Scope, type[Settings]] = {"run": kind, "model": ModelSpec, "dataset": DatasetSpec}
    if "strategies" in kind.model_fields:
        scopes["strategy"] = Strategy
    options: dict[str, Option] = {}
    for scope, owner in scopes.items():
        for field, setting in owner.declared().items():
            name, info = setting.flag or field, owner.model_fields[field]
            if setting.heading:
                options.setdefault(name, Option(name, scope, field, info, setting))
            if setting.for_judges:
                options[f"judge_{name}"] = Option(f"judge_{name}", "judge", field, info, setting)
    return list(options.values())


def option_named(kind: type[Settings], name: str) -> Option | None:
    """A keyword may also be a plural, or the field's name."""
    options = options_of(kind)
    named = [each for each in options if name in (each.name, f"{each.name}s")]
    return next(iter(named or [each for each in options if each.field == name]), None)


def given_only(options: Mapping[str, Any]) -> Values:
    """Drop the options that were left unset, and `trust`. That is no setting, so that no file or pack can grant it."""
    return {key: value for key, value in options.items() if value not in (None, (), [], {}) and key != "trust"}


def experiment_from(file: str | Path | None, options: Mapping[str, Any]) -> Experiment:
    path = Path(file) if file else None
    written = read_experiment_file(path) if path else {}
    experiment = checked(Experiment, with_options(written, options), path)
    if path and not options.get("trust"):
        models = [_as_table(each) for key in Experiment.model_keys() for each in as_list(written.get(key))]
        check_keys_in_file(path, models, experiment)
    return experiment


def with_options(settings: Mapping[str, Any], options: Mapping[str, Any], kind: type[Settings] = Experiment) -> Values:
    """An option beats the settings. One for a model, data set or strategy applies to each of them."""
    given = _by_scope(kind, options)
    run, template = given["run"], given["run"].pop("template", None)
    if isinstance(options.get("template"), os.PathLike):
        template = read_text(Path(template).expanduser())
    if template is not None:
        run["strategies"] = [*as_list(run.get("strategies")), {"name": "custom", "template": template}]
    if isinstance(file := run.get("judge_template"), str):
        run["judge_template"] = read_judge_template(Path(file).expanduser()) if file else None
    if "scorers" in run:
        run["scorers"] = list(map(anchored_scorer, as_list(run["scorers"])))
    merged = {**settings, **run}
    if "seed" in merged:
        merged.setdefault("shuffle", True)
    if given["strategy"]:
        merged.setdefault("strategies", ["cot"])
    _update_each(merged, "strategies", given["strategy"])
    _update_each(merged, "datasets", given["dataset"], key="source")
    for dataset in merged.get("datasets", ()):
        if "strategy" in dataset and "strategies" not in dataset:
            dataset["strategies"] = dataset.pop("strategy")
        if "datasets" not in run:
            # An option also overrules what a data set of a suite sets for itself.
            for field in (run.keys() | given["model"].keys()) - DatasetSpec.model_fields.keys():
                dataset.pop(field, None)
        _update_each(dataset, "strategies", given["strategy"])
    _update_each(merged, "models", given["model"])
    for key in Experiment.model_keys():
        if key != "models" and merged.get(key):
            helpers = [_as_helper(each, merged.get("models", []), given) for each in as_list(merged[key])]
            merged[key] = helpers if isinstance(merged[key], list | tuple) else helpers[0]
    return merged


def with_marking_options(
    settings: Mapping[str, Any], options: Mapping[str, Any], kind: type[Settings] = RunSettings
) -> Values:
    """Options of a command that calls no solver: those for a model go to the judges and grader that it names."""
    given, merged = _by_scope(kind, options), dict(settings)
    run, own = given["run"], given["model"] | given["judge"]
    if named := [_as_table(judge) | own for judge in as_list(run.pop("judges", None))]:
        titles = set(map(title_of, named))
        merged["judges"] = [*(each for each in merged.get("judges", []) if title_of(each) not in titles), *named]
    if grader := run.pop("grader_model", None):
        merged["grader_model"] = _as_table(grader) | own
    return with_options(merged, run, kind)


def take_file(options: Values) -> FileSpec:
    """Remove the FILE argument, with the options that say how to read it."""
    own = [name for name in options if (option := option_named(FileSpec, name)) and option.scope == "run"]
    given = _by_scope(FileSpec, {name: options.pop(name) for name in own})["run"]
    return checked(FileSpec, given | {"source": os.fspath(options.pop("file"))})


def import_settings(options: Values) -> Import:
    merged = with_marking_options({"file": take_file(options)}, options, Import)
    if own := _by_scope(Import, options)["dataset"]:
        if not isinstance(dataset := merged.get("dataset"), str | os.PathLike):
            raise InputError(f"--{min(own).replace('_', '-')} is for a data set. Name it with --dataset.")
        merged["dataset"] = own | {"source": os.fspath(dataset)}
    return checked(Import, merged)


def one_model(name: str, options: Mapping[str, Any]) -> OneModel:
    given = _by_scope(OneModel, options)
    return checked(OneModel, given["run"] | {"model": {"name": name} | given["model"]})


def one_helper(name: str, options: Mapping[str, Any]) -> OneModel:
    """Among a run's options, it takes those that a judge would."""
    merged = with_options({}, {**options, "labeller": name})
    own = {key for key, setting in RunSettings.declared().items() if setting.heading != "Marking"} & merged.keys()
    return checked(OneModel, {"model": merged["labeller"]} | {key: merged[key] for key in own})


def dataset_and_selection(source: str, options: Mapping[str, Any]) -> tuple[DatasetSpec, Selection]:
    merged = with_options({"datasets": [source]}, options)
    chosen = {key: value for key, value in merged.items() if key in Selection.model_fields}
    return checked(DatasetSpec, merged["datasets"][0]), checked(Selection, chosen)


def title_of(model: Mapping[str, Any]) -> str:
    return str(model.get("label") or model.get("name"))


def _by_scope(kind: type[Settings], options: Mapping[str, Any]) -> dict[Scope, Values]:
    """Each value under its field's name. An unknown option goes to the run, whose check names it."""
    given: dict[Scope, Values] = defaultdict(dict)
    for name, value in given_only(options).items():
        option = option_named(kind, name)
        table, field = (given[option.scope], option.field) if option else (given["run"], name)
        table[field] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return given


def _as_table(entry: Any, key: str = "name") -> Values:
    if isinstance(entry, Mapping):
        return dict(entry)
    return {key: os.fspath(entry) if isinstance(entry, os.PathLike) else entry}


def _update_each(merged: Values, field: str, options: Values, key: str = "name") -> None:
    if field in merged:
        merged[field] = [_as_table(entry, key) | options for entry in as_list(merged[field])]


def _as_helper(entry: Any, solvers: list[Values], given: Mapping[Scope, Values]) -> Values:
    """A judge, grader, labeller or reader shares the solvers' limits, but not their sampling settings.

    It shares their address and account only within a provider, their key only at their address, and their
    price only if it has none of its own.
    """
    model, options, own = _as_table(entry), given["model"], given["judge"]
    provider, _, name = str(model.get("name")).partition("/")
    alike = [solver for solver in solvers if str(solver.get("name")).partition("/")[0] == provider]
    roles = (LIMIT, ADDRESS, ACCOUNT) if alike or not solvers else (LIMIT,)
    shared = {field: options[field] for field in ModelSpec.with_role(*roles) if field in options}
    addresses = [as_list(solver.get("base_url")) for solver in alike]
    if alike and as_list((model | shared | own).get("base_url")) not in addresses:
        shared.pop("api_key_env", None)
    is_solver = any(solver.get("name") == model.get("name") for solver in alike)
    if alike and "price" in shared and not is_solver and is_listed(provider, name):
        del shared["price"]
    if alike and "deployment" in options and not (own.get("base_url") or model.get("deployment")):
        # On the solver's Azure resource, another model is looked for in a deployment of its own name.
        shared["deployment"] = options["deployment"] if is_solver else name
    return model | shared | own
