"""What a run's settings would run, read and send, and where; and when that needs the user's say.

Nothing here imports a scorer, starts a sandbox or opens a connection.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from mathmark.datasets.benchmarks.named import set_called
from mathmark.datasets.specs import HUB_PREFIX, DatasetSpec
from mathmark.errors import InputError
from mathmark.experiment.files import as_list
from mathmark.experiment.settings import Experiment, RunSettings
from mathmark.models.providers import Target, is_own_endpoint, resolve
from mathmark.models.registry import AZURE, PROVIDERS
from mathmark.models.spec import ModelSpec

logger = logging.getLogger(__name__)


class Effect(NamedTuple):
    action: Literal["calls", "sends the key in", "runs", "reads", "downloads"]
    what: str
    why: str

    def __str__(self) -> str:
        return f"{self.action} {self.what} ({self.why})"


def effects_of(settings: RunSettings) -> list[Effect]:
    """All but the reading of its inputs, of which a run keeps its own copy."""
    effects = [*model_effects(settings.all_models()), *scorer_effects(settings.scorers)]
    if settings.scheduler:
        effects.append(Effect("calls", settings.scheduler, "the Dask cluster that scores the replies"))
    for sandbox in settings.sandboxes if isinstance(settings, Experiment) else ():
        effects.append(Effect("runs", sandbox.name, "the sandbox for the model's Python"))
    return list(dict.fromkeys(effects))


def input_effects(experiment: Experiment) -> list[Effect]:
    effects = [effect for dataset in experiment.datasets for effect in _data_effects(dataset, "problems")]
    if template := experiment.judge_template:
        effects.append(Effect("reads", template.file, "the judges' prompt"))
    for strategy in experiment.all_strategies:
        if strategy.examples and strategy.uses_examples:
            effects += _data_effects(strategy.examples, "examples for the prompt")
        files = filter(None, (strategy.template_file, strategy.system_file))
        effects += [Effect("reads", file, "a part of the prompt") for file in files]
    return list(dict.fromkeys(effects))


def model_effects(models: Iterable[ModelSpec]) -> Iterator[Effect]:
    for model in models:
        for target in resolve(model).replicas:
            if model.start_server:
                yield Effect("runs", model.start_server, f"the server of {model.title}, with all your rights")
                yield from (Effect("reads", path, "weights") for path in model.checkpoint)
                continue
            if target.is_embedded:
                yield Effect("reads" if target.folder else "downloads", str(target.folder or target.model), "weights")
                continue
            yield Effect("calls", target.endpoint, model.title)
            keys = ["your Google credentials"] if model.project else target.key_envs
            if keys:
                yield Effect("sends the key in", " or ".join(keys), f"to {target.endpoint}")


def scorer_effects(scorers: Iterable[str]) -> list[Effect]:
    return [Effect("runs", scorer, "a scorer, with all your rights") for scorer in scorers if is_users_code(scorer)]


def is_users_code(scorer: str) -> bool:
    return ":" in scorer


def require_trust(whose: str, effects: Iterable[Effect], remedy: str = "") -> None:
    if listed := "".join(f"\n  {effect}" for effect in dict.fromkeys(effects)):
        raise InputError(f"{whose}, so nothing was run or sent. It{listed}\nIf you agree to that, add --trust{remedy}.")


def check_keys_in_file(file: Path, written: Sequence[Mapping[str, Any]], settings: RunSettings) -> None:
    """Anyone can guess the variable that holds a provider's key, so a file alone cannot send it elsewhere.

    `written` is the file's tables of models. One whose address or variable an option replaced is the user's own.
    """
    pairs = [(each.get("api_key_env"), as_list(each.get("base_url"))) for each in written]
    models = [each for each in settings.all_models() if (each.api_key_env, as_list(each.base_url)) in pairs]
    sent = [(name, target) for each in models if (name := each.api_key_env) for target in resolve(each).replicas]
    astray = [Effect("sends the key in", name, f"to {to.endpoint}") for name, to in sent if _is_astray(name, to)]
    remedy = ", or keep the key in a variable with a name of your own"
    require_trust(f"{file} takes a provider's key to another address", astray, remedy)
    for name, address in dict.fromkeys((name, target.endpoint) for name, target in sent):
        logger.info("As %s says, the key in %s goes to %s.", file, name, address)


def _is_astray(variable: str, target: Target) -> bool:
    # Windows ignores the case of a variable's name.
    owners = [each for each in (*PROVIDERS.values(), AZURE) if each.needs_key and variable.upper() in each.key_envs]
    return bool(owners) and not any(is_own_endpoint(each, target.endpoint) for each in owners)


def _data_effects(dataset: DatasetSpec, why: str) -> Iterator[Effect]:
    if dataset.source.startswith(HUB_PREFIX) or set_called(dataset.source):
        yield Effect("downloads", dataset.source, f"{why}, from the Hugging Face hub")
    elif not dataset.is_fresh:
        yield Effect(
            "reads", dataset.source, f"{why}, with any files in its folder and definitions above it that it names"
        )
    if dataset.root:
        yield Effect("reads", dataset.root, "any file below it that the paper names")
    if dataset.solutions:
        yield Effect("reads", dataset.solutions, "solutions")
