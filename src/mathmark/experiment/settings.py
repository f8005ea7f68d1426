"""Everything that a user can set for a run. The fields are the keys of an experiment file."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from mathmark.datasets.specs import TOLERANCE, DatasetSpec, FileSpec, Selection
from mathmark.judging.settings import JudgeSettings
from mathmark.models.registry import PROVIDERS
from mathmark.models.spec import CheckpointSpec, ModelSpec
from mathmark.prompts.strategies import BUILT_IN, Strategy
from mathmark.settings import IDENTITY, LIMIT, RESULT, SOURCE, Setting, always, one_or_many
from mathmark.tools.sandbox.commands import Sandbox

MODEL_SCORERS = ("model", "model-if-undecided")
MAX_SAMPLES = 4096
MAX_CORRECTIONS = 10

_MODEL = "PROVIDER/NAME"
_PROVIDERS = ", ".join(name for name, provider in PROVIDERS.items() if not provider.is_function)
_SCORERS = "mathmark (default), exact, sympy, last-number, math-verify, model, model-if-undecided or file.py:function"
_DATASETS = (
    "A named set (gsm8k, math500, aime26...), fresh, your own file, or hf:OWNER/NAME[:CONFIG[:SPLIT]][@REVISION]"
)


def _short_for(key: str) -> BeforeValidator:
    """Let a bare string stand for a table with this one key."""
    return BeforeValidator(lambda given: {key: os.fspath(given)} if isinstance(given, str | os.PathLike) else given)


Model = Annotated[ModelSpec, _short_for("name")]
Dataset = Annotated[DatasetSpec, _short_for("source")]


class Benchmark(DatasetSpec):
    """A data set in a suite. What it sets holds for it in place of the run's setting, or the models' cap."""

    samples: int | None = Field(default=None, ge=1, le=MAX_SAMPLES)
    limit: PositiveInt | None = None
    strategies: Annotated[tuple[Strategy, ...], one_or_many, Setting(SOURCE)] = ()
    max_tokens: PositiveInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_plain_data_set(cls, given: Any) -> Any:
        return dict(given) if isinstance(given, DatasetSpec) else given


class RunSettings(JudgeSettings):
    """What every kind of run can set."""

    kind: ClassVar[str]

    name: Annotated[str | None, Setting(IDENTITY, "Run", "TEXT", "Stands for the run wherever RUN is asked for")] = None
    # The first is the main one.
    scorers: Annotated[
        tuple[str, ...], one_or_many, Field(min_length=1), Setting(IDENTITY, "Marking", "NAME", _SCORERS, flag="scorer")
    ] = ("mathmark",)
    grader_model: Annotated[Model | None, Setting(SOURCE, "Marking", _MODEL, "The model of the model scorers")] = None
    judges: Annotated[
        tuple[Model, ...],
        one_or_many,
        Setting(SOURCE, "Marking", _MODEL, "A model that marks the reasoning", flag="judge", common=True),
    ] = ()
    budget: Annotated[
        NonNegativeFloat | None, Setting(LIMIT, "Limits", "USD", "The most that the whole run may spend", common=True)
    ] = None
    batch: Annotated[bool, Setting(LIMIT, "Limits", help="Use the batch API: half the price, within a day")] = False
    new_replies: Annotated[bool, Setting(IDENTITY, "Run", help="Ask again even where the cache has a reply")] = False
    reuse_replies: Annotated[
        bool, Setting(RESULT, "Run", help="Take a self-hosted model's cached replies, though its weights may differ")
    ] = False
    step_checks: Annotated[bool, Setting(LIMIT, "Marking", help="Look for false working in each reply")] = True
    scheduler: Annotated[str | None, Setting(LIMIT, "Marking", "ADDRESS", "Score on this Dask cluster")] = None

    @model_validator(mode="after")
    def _check_marking(self) -> Self:
        require_distinct("scorer", self.scorers, "Name each once")
        require_distinct("judge", (judge.title for judge in self.judges), "Give each a label")
        if self.new_replies and self.reuse_replies:
            raise ValueError("give --new-replies or --reuse-replies, not both")
        if set(self.scorers) & set(MODEL_SCORERS) and self.grader_model is None:
            raise ValueError("a model scorer needs a grader model: give --grader-model PROVIDER/NAME")
        return self

    @classmethod
    def model_keys(cls) -> list[str]:
        return [name for name, kind in cls.tables().items() if kind is ModelSpec]

    def all_models(self) -> list[ModelSpec]:
        return [*self.judges, *filter(None, [self.grader_model])]


class Asking(RunSettings, Selection):
    """A run that puts problems to models."""

    models: Annotated[
        tuple[Model, ...],
        one_or_many,
        Field(min_length=1),
        Setting(SOURCE, "Run", _MODEL, f"Providers: {_PROVIDERS}", flag="model", common=True),
    ]
    datasets: Annotated[
        tuple[Annotated[Benchmark, _short_for("source")], ...],
        one_or_many,
        Field(min_length=1),
        Setting(SOURCE, "Run", "NAME|PATH", _DATASETS, flag="dataset", common=True),
    ]
    labeller: Annotated[
        Model | None, Setting(SOURCE, "Marking", _MODEL, "A model that fills in missing subjects, types and tiers")
    ] = None
    reader: Annotated[
        Model | None, Setting(SOURCE, "Problems", _MODEL, "A model that finds a paper's questions and solutions")
    ] = None

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        require_distinct("model", (model.title for model in self.models), "Give each a label")
        return self

    def all_models(self) -> list[ModelSpec]:
        return [*self.models, *super().all_models(), *filter(None, [self.labeller, self.reader])]

    @property
    def is_shuffled(self) -> bool:
        """A limit on `fresh` says how many to make, and so leaves none out."""
        if self.shuffle is None and not self.balance:
            return any(each.limit or self.limit for each in self.datasets if not each.is_fresh)
        return self.shuffle is True

    def selection_of(self, dataset: Benchmark) -> Selection:
        own = {name: getattr(self, name) for name in Selection.model_fields}
        return Selection.model_validate(own | {"limit": dataset.limit or self.limit})


class Experiment(Asking):
    kind = "evaluation"

    strategies: Annotated[
        tuple[Strategy, ...],
        one_or_many,
        Field(min_length=1),
        Setting(SOURCE, "Prompt", "S", f"One of {', '.join(BUILT_IN)} (cot)", flag="strategy", common=True),
    ] = (Strategy.model_validate("cot"),)
    samples: Annotated[
        int,
        Field(ge=1, le=MAX_SAMPLES),
        Setting(RESULT, "Sampling", "N", "Independent replies to each problem", common=True, recorded=always),
    ] = 1
    self_correct: Annotated[
        int,
        Field(ge=0, le=MAX_CORRECTIONS),
        Setting(RESULT, "Prompt", "N", "Ask again up to N times after a wrong reply", recorded=always),
    ] = 0

    @model_validator(mode="after")
    def _check_strategies(self) -> Self:
        for listed in (self.strategies, *(dataset.strategies for dataset in self.datasets), self.all_strategies):
            require_distinct("strategy", (strategy.name for strategy in listed), "Give each its own name")
        return self

    def samples_of(self, dataset: Benchmark) -> int:
        return dataset.samples or self.samples

    @property
    def ways(self) -> list[tuple[Benchmark, Strategy]]:
        """Each data set with each strategy that it is asked with."""
        return [(dataset, strategy) for dataset in self.datasets for strategy in dataset.strategies or self.strategies]

    @property
    def all_strategies(self) -> list[Strategy]:
        """Those in use, each once."""
        return list({repr(strategy): strategy for _, strategy in self.ways}.values())

    @property
    def has_repeats(self) -> bool:
        return any(self.samples_of(dataset) > 1 for dataset in self.datasets)

    @property
    def sandboxes(self) -> list[Sandbox]:
        return [sandbox for strategy in self.all_strategies if (sandbox := strategy.python_sandbox)]


class Probe(Asking):
    kind = "probe"

    given_share: Annotated[
        float,
        Field(ge=0.1, le=0.9),
        Setting(RESULT, "Run", "X", "The share of each problem's words to show", common=True, recorded=always),
    ] = 0.6


class Import(RunSettings, CheckpointSpec):
    kind = "import"

    file: Annotated[FileSpec, _short_for("source"), Setting(SOURCE)]
    model: Annotated[
        str | None, Setting(RESULT, "Run", "NAME", "The model that replied, unless the file says", common=True)
    ] = None
    dataset: Annotated[
        Dataset | None, Setting(SOURCE, "Run", "NAME|PATH", "The problems, if the file lacks them", common=True)
    ] = None
    strategy: Annotated[str, Setting(RESULT, "Run", "NAME", "What to call the way that they were asked")] = "imported"
    # For problems that set none of their own.
    tolerance: Annotated[str | None, TOLERANCE] = None
    join: Annotated[
        Literal["auto", "id", "row", "question"],
        Setting(RESULT, "Files", "HOW", "Find each reply's problem in --dataset by id, row or question"),
    ] = "auto"


class OneModel(RunSettings):
    """For a transcriber or a reader that is called outside a run, with a budget, a batch mode and a cache like one."""

    model: Model

    def all_models(self) -> list[ModelSpec]:
        return [self.model]


SETTINGS_BY_KIND: dict[str, type[RunSettings]] = {each.kind: each for each in (Experiment, Probe, Import)}


def require_distinct(noun: str, names: Iterable[Any], remedy: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {noun} {name!r} appears {count} times. {remedy}")
