"""Lay flat options, as flags and `evaluate` give them, over a run's nested settings."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mathmark.datasets.specs import DatasetSpec, FileSpec, Selection
from mathmark.experiment.effects import check_keys_in_file
from mathmark.experiment.files import anchored_scorer, as_list, checked, read_experiment_file
from mathmark.experiment.settings import Experiment, Import, Transcription
from mathmark.models.spec import ModelSpec

LIMITS = {"concurrency", "rpm", "tpm", "timeout", "stream", "retries"}
_ACCOUNT = {"base_url", "api_key_env", "price", "api_version", "project", "location"}
# `seed` and `name` belong to the run; a model's or a data set's own are set in an experiment file.
_MODEL_OPTIONS = set(ModelSpec.model_fields) - {"name", "label", "seed", "tags"}
_DATASET_OPTIONS = set(DatasetSpec.model_fields) - {"name", "source"}
_STRATEGY_OPTIONS = {
    *("system", "shots", "example_seed", "examples", "parts_together"),
    *("max_turns", "sandbox", "code_seconds"),
}
# What a data set may set for itself, with the options that overrule it.
_OWN_SETTINGS = {
    "samples": {"samples"},
    "limit": {"limit"},
    "max_tokens": {"max_tokens"},
    "strategy": {"strategies", "template"},
    "strategies": {"strategies", "template"},
}
_PLURALS = {
    "model": "models",
    "dataset": "datasets",
    "strategy": "strategies",
    "subject": "subjects",
    "level": "levels",
    "judge": "judges",
    "scorer": "scorers",
    "model_tag": "model_tags",
}


def given_only(options: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the options that were left unset."""
    return {key: value for key, value in options.items() if value not in (None, (), [], {})}


def experiment_from(file: str | Path | None, options: Mapping[str, Any]) -> Experiment:
    path = Path(file) if file else None
    written = read_experiment_file(path) if path else {}
    experiment = checked(Experiment, with_options(written, options), path)
    if path and not options.get("trust"):
        models = [
            each for role in ("models", "judges", "grader_model", "labeller") for each in as_list(written.get(role))
        ]
        check_keys_in_file(path, [_as_table(each, "name") for each in models], experiment)
    return experiment


def with_options(settings: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """An option beats the settings. One for a model, data set or strategy applies to each of them."""
    given = {_PLURALS.get(key, key): value for key, value in given_only(options).items()}
    # It is no setting, so that no file or pack can grant it.
    given.pop("trust", None)
    overruled = set() if "datasets" in given else {key for key, by in _OWN_SETTINGS.items() if by & given.keys()}
    for_models, for_datasets = _take(given, _MODEL_OPTIONS), _take(given, _DATASET_OPTIONS)
    if "model_seed" in given:
        for_models["seed"] = given.pop("model_seed")
    if "model_tags" in given:
        for_models["tags"] = given.pop("model_tags")
    for_strategies, template = _take(given, _STRATEGY_OPTIONS), given.pop("template", None)
    for_judges = {key: given.pop(f"judge_{key}") for key in _ACCOUNT if f"judge_{key}" in given}
    merged = {**settings, **given}
    if "seed" in merged:
        merged.setdefault("shuffle", True)

    for key in ("subjects", "levels", "balance"):
        if key in merged:
            merged[key] = as_list(merged[key])
    if "scorers" in given:
        merged["scorers"] = [scorer_name(scorer) for scorer in as_list(given["scorers"])]
    _update_each(merged, "datasets", "source", for_datasets)
    for dataset in merged.get("datasets", ()):
        for key in overruled & dataset.keys():
            del dataset[key]
        for key in ("strategy", "strategies"):
            _update_each(dataset, key, "name", for_strategies)
    _update_each(merged, "models", "name", for_models)
    _update_auxiliary_models(merged, for_models, for_judges)
    if template is not None:
        merged["strategies"] = [*as_list(given.get("strategies")), {"name": "custom", "template": template}]
    if for_strategies:
        merged.setdefault("strategies", ["cot"])
    _update_each(merged, "strategies", "name", for_strategies)
    return merged


def with_marking_options(settings: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Options of a command that calls no solver: those for a model go to the judges and grader that it names."""
    given = given_only(options)
    for_models = _take(given, _MODEL_OPTIONS)
    merged = dict(settings)
    if judges := given.pop("judge", None):
        named = [_as_table(judge, "name") | for_models for judge in judges]
        titles = {judge.get("label") or judge["name"] for judge in named}
        earlier = [judge for judge in merged.get("judges", []) if (judge["label"] or judge["name"]) not in titles]
        merged["judges"] = [*earlier, *named]
    if grader := given.pop("grader_model", None):
        merged["grader_model"] = {"name": grader, **for_models}
    return with_options(merged, given)


def take_file(options: dict[str, Any]) -> FileSpec:
    """Remove the FILE argument, with the options that say how to read it."""
    return FileSpec(source=options.pop("file"), **given_only(_take(options, set(FileSpec.model_fields))))


def import_settings(options: dict[str, Any]) -> Import:
    own = given_only(_take(options, {"model", "dataset", "strategy", "tolerance", "revision", "step"}))
    own |= given_only({"tags": options.pop("model_tag", None)})
    return checked(Import, with_marking_options({"file": take_file(options), **own}, options))


def transcription_settings(options: dict[str, Any]) -> Transcription:
    given = given_only(options)
    model = {"name": given.pop("transcriber"), **_take(given, _MODEL_OPTIONS)}
    return checked(Transcription, {"transcriber": model, **given})


def transcription_for_run(options: dict[str, Any]) -> Transcription:
    """Among a run's options, the transcriber takes those that a judge would."""
    taken = _MODEL_OPTIONS | {"model", "budget", "batch", "new_replies"} | {f"judge_{key}" for key in _ACCOUNT}
    merged = with_options({"labeller": options["transcriber"]}, _take(dict(options), taken))
    merged.pop("models", None)
    return checked(Transcription, {"transcriber": merged.pop("labeller"), **merged})


def dataset_and_selection(source: str, options: dict[str, Any]) -> tuple[DatasetSpec, Selection]:
    merged = with_options({"datasets": [source]}, options)
    return checked(DatasetSpec, merged.pop("datasets")[0]), checked(Selection, merged)


def _take(options: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    taken = {key: options.pop(key) for key in keys & options.keys()}
    return {key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in taken.items()}


def _as_table(entry: Any, key: str) -> dict[str, Any]:
    if isinstance(entry, Mapping):
        return dict(entry)
    return {key: os.fspath(entry) if isinstance(entry, os.PathLike) else entry}


def _update_each(merged: dict[str, Any], field: str, key: str, options: Mapping[str, Any]) -> None:
    if field in merged:
        merged[field] = [_as_table(entry, key) | dict(options) for entry in as_list(merged[field])]


def _update_auxiliary_models(merged: dict[str, Any], options: dict[str, Any], own: dict[str, Any]) -> None:
    """Judges, graders and labellers share the solvers' limits, but not their sampling settings.

    They share an endpoint only within a provider, so that one provider's key never goes to another.
    """
    providers = {_provider(model) for model in merged.get("models", [])}

    def updated(entry: Any) -> dict[str, Any]:
        model = _as_table(entry, "name")
        shared = LIMITS | _ACCOUNT if not providers or _provider(model) in providers else LIMITS
        if "deployment" in options and shared != LIMITS and "base_url" not in own:
            # On the solver's Azure resource, another model is looked for in a deployment of its own name.
            is_solver = model.get("name") in {solver.get("name") for solver in merged.get("models", [model])}
            deployment = options["deployment"] if is_solver else str(model.get("name")).partition("/")[2]
            model["deployment"] = model.get("deployment") or deployment
        return model | {key: options[key] for key in shared & options.keys()} | own

    if "judges" in merged:
        merged["judges"] = [updated(judge) for judge in as_list(merged["judges"])]
    for field in ("grader_model", "labeller"):
        if merged.get(field):
            merged[field] = updated(merged[field])


def _provider(model: Mapping[str, Any]) -> str:
    return str(model.get("name")).partition("/")[0]


def scorer_name(scorer: Any) -> str:
    if callable(scorer):
        return f"{scorer.__module__}:{scorer.__qualname__}"
    return anchored_scorer(scorer, Path.cwd())
