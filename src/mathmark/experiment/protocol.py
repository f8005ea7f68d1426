"""What a run's numbers depend on: recorded with the run, and hashed to recognise it again."""

import platform
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from mathmark.datasets.sources import dataset_name
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.experiment.files import as_list
from mathmark.experiment.plan import REPLIES_KEY, Sources, dataset_key, examples_key, selections
from mathmark.experiment.settings import MODEL_SCORERS, Asking, Experiment, Import, Probe, RunSettings
from mathmark.grading.scorers import load_scorer
from mathmark.hashing import digest
from mathmark.judging import model_roles
from mathmark.judging.judge import JUDGE_VERSION
from mathmark.judging.model_scorer import model_scorer_version
from mathmark.models.providers import endpoint_of, resolve
from mathmark.models.spec import CheckpointSpec, ModelSpec
from mathmark.prompts import contamination
from mathmark.prompts.strategies import CORRECTION, Strategy
from mathmark.reasoning.steps import CHECKER_VERSION
from mathmark.settings import IDENTITY

_PACKAGES = (
    "mathmark",
    "prefect",
    "duckdb",
    "pyarrow",
    "pandera",
    "openai",
    "anthropic",
    "google-genai",
    "mistralrs",
    "sympy",
)


def scorer_version(name: str, settings: RunSettings) -> str:
    if name not in MODEL_SCORERS or settings.grader_model is None:
        return load_scorer(name).version
    by_model = model_scorer_version(settings.grader_model)
    return by_model if name == "model" else f"{load_scorer('mathmark').version} + {by_model}"


def fingerprint(settings: RunSettings, sources: Sources, flow_run_id: str | None) -> str:
    """Limits, prices, budgets and versions are left out: changing them continues the same run."""
    identity = [getattr(settings, name) for name in settings.with_role(IDENTITY)]
    return digest([settings.kind, *identity, flow_run_id, _what_was_asked(settings, sources)], 16)


def describe_protocol(settings: RunSettings, sources: Sources) -> dict[str, Any]:
    versions = scoring_versions(settings, settings.scorers) | {"packages": _package_versions()}
    return _what_was_asked(settings, sources) | versions


def settings_to_store(settings: RunSettings) -> dict[str, Any]:
    """Endpoints are written out, so that a resume in another shell calls the same ones.

    The Dask cluster is left out, since it may be gone by then.
    """
    stored = settings.model_dump(mode="json", exclude={"scheduler"})
    for key in settings.model_keys():
        for model in as_list(stored[key]):
            target = resolve(ModelSpec(**model))
            if target.provider.url_env and not (target.other_endpoints or target.spec.start_server):
                model["base_url"] = target.endpoint
    return stored


def scoring_versions(settings: RunSettings, scorers: Iterable[str]) -> dict[str, Any]:
    return {"scorers": {name: scorer_version(name, settings) for name in scorers}, "checker_version": CHECKER_VERSION}


def _what_was_asked(settings: RunSettings, sources: Sources) -> dict[str, Any]:
    asked, results = marking_models(settings), settings.for_protocol()

    def take(names: Container[str]) -> dict[str, Any]:
        return {name: results.pop(name) for name in list(results) if name in names}

    if isinstance(settings, Asking):
        asked["models"] = _models(settings.models)
        asked["datasets"] = _datasets((dataset for dataset, _ in selections(settings)), sources)
        asked["selection"] = take(Selection.model_fields) | {"shuffle": settings.is_shuffled}
        if settings.labeller:
            asked["labeller"] = _models([settings.labeller])
        if settings.reader:
            asked |= {"reader": _models([settings.reader]), "reader_prompt": model_roles.INSTRUCTIONS}
    if isinstance(settings, Experiment):
        asked["strategies"] = {each.name: _strategy(each, settings, sources) for each in settings.all_strategies}
        if settings.self_correct:
            asked["correction_prompt"] = CORRECTION
    if isinstance(settings, Probe):
        asked["probe_prompt"] = contamination.TEMPLATE
    if isinstance(settings, Import):
        asked["datasets"] = _datasets(filter(None, [settings.dataset]), sources)
        if checkpoint := take(CheckpointSpec.model_fields):
            asked["checkpoint"] = checkpoint
        own = take(Import.model_fields.keys() - RunSettings.model_fields.keys())
        asked["imported_from"] = _file(sources.files[REPLIES_KEY]) | settings.file.for_protocol() | own
    return asked | results


def marking_models(settings: RunSettings) -> dict[str, Any]:
    grader = {"grader_model": _models([settings.grader_model])} if settings.grader_model else {}
    prompt = {"judge_version": JUDGE_VERSION} if settings.judges else {}
    return {"judges": _models(settings.judges), **prompt, **grader, **settings.judging_protocol()}


def _models(models: Iterable[ModelSpec]) -> dict[str, Any]:
    return {model.title: model.for_protocol() | {"endpoint": endpoint_of(model)} for model in models}


def _file(file: Mapping[str, str]) -> dict[str, Any]:
    return {"origin": file["origin"], "sha256": file["sha256"]}


def _datasets(datasets: Iterable[DatasetSpec], sources: Sources) -> dict[str, Any]:
    return {
        dataset_name(dataset): _file(sources.files[dataset_key(dataset)])
        | dataset.for_protocol()
        | ({"strategies": own} if (own := [each.name for each in getattr(dataset, "strategies", ())]) else {})
        for dataset in datasets
    }


def _strategy(strategy: Strategy, experiment: Experiment, sources: Sources) -> dict[str, Any]:
    described = strategy.for_protocol()
    if strategy.uses_examples:
        datasets = [dataset for dataset, way in experiment.ways if way == strategy]
        files = {sources.files[examples_key(strategy, dataset)]["sha256"] for dataset in datasets}
        described["examples_sha256"] = sorted(files)
    return described


def _package_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
