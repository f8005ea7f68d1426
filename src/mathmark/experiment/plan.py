"""Work out what a run will ask: its source files, its problems and its prompts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from mathmark.datasets.exams.loading import Reader
from mathmark.datasets.problems import load_problems
from mathmark.datasets.questions import parts_before, questions_of
from mathmark.datasets.records import Problem, ProblemSet, RawFile
from mathmark.datasets.sources import dataset_name, fetch, few_shot_source
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.errors import InputError
from mathmark.experiment.settings import Asking, Experiment, Import, Probe, RunSettings
from mathmark.hashing import digest, file_digest
from mathmark.home import Home
from mathmark.models.records import ModelCall
from mathmark.models.spec import ModelSpec
from mathmark.papers.structure import roles_of
from mathmark.prompts.labels import run_on_stops
from mathmark.prompts.render import Prompter
from mathmark.prompts.strategies import Strategy
from mathmark.warehouse.layout import require_writable

CONTROL = DatasetSpec(source="fresh", name="fresh (control)")
REPLIES_KEY = "replies"
MAX_REQUESTS = 2_000_000
# As many stop strings as OpenAI's API takes.
MAX_STOPS = 4


@dataclass(frozen=True)
class Sources:
    """A run's raw files, by the part that each plays. `files` is what the run's record keeps."""

    home: Home
    files: Mapping[str, Mapping[str, str]]

    def raw(self, key: str) -> RawFile:
        file = self.files[key]
        path = self.home.raw / file["path"]
        if not path.exists():
            raise InputError(f"{path}, this run's copy of {file['origin']}, is gone. Repeat the run's first command.")
        return RawFile(path, file["sha256"], file["origin"])

    def verify(self) -> None:
        """A file that is gone is reported by the stage that needs it, if one still does."""
        for file in self.files.values():
            path = self.home.raw / file["path"]
            if path.exists() and file_digest(path) != file["sha256"]:
                raise InputError(
                    f"{path}, this run's copy of {file['origin']}, has been changed. "
                    "Delete it, and repeat the run's first command."
                )

    def problems(self, dataset: DatasetSpec, reader: Reader = roles_of) -> ProblemSet:
        return load_problems(self.raw(dataset_key(dataset)), dataset, reader)

    def prompter(self, strategy: Strategy, dataset: DatasetSpec) -> Prompter:
        if not strategy.uses_examples:
            return Prompter(strategy, raw_dir=self.home.raw)
        pool = load_problems(self.raw(examples_key(strategy, dataset)), _example_source(strategy, dataset))
        return Prompter(strategy, pool.problems, self.home.raw)


class ReplyKey(NamedTuple):
    """What tells a reply from every other in its run."""

    model: str
    dataset: str
    strategy: str
    problem_id: str
    sample: int
    attempt: int

    @property
    def response_id(self) -> str:
        """The same in every run. It starts with a letter so that a spreadsheet keeps it as text."""
        return "r" + digest(self, 15)


@dataclass(frozen=True)
class PlannedSample:
    """One sample of one problem, to be put to one model in one way."""

    model: ModelSpec
    dataset: str
    prompter: Prompter
    problem: Problem
    sample: int
    # The parts of its question that come before it in the same conversation.
    earlier: Sequence[Problem] = ()

    def key(self, attempt: int) -> ReplyKey:
        strategy = self.prompter.strategy.name
        return ReplyKey(self.model.title, self.dataset, strategy, self.problem.problem_id, self.sample, attempt)

    def said_before(self, attempt: int) -> list[ReplyKey]:
        """The replies that this attempt's conversation holds: to the earlier parts, then its own wrong ones."""
        parts = [self.key(0)._replace(problem_id=part.problem_id) for part in self.earlier]
        return [*parts, *map(self.key, range(attempt))]

    def call(self, said: Sequence[str] = ()) -> ModelCall:
        """`said` has the text of each reply of `said_before`. An estimate has none, and leaves the parts' empty."""
        count, strategy = len(self.earlier), self.prompter.strategy
        earlier = list(zip(self.earlier, said[:count] or [""] * count, strict=True))
        messages = self.prompter.messages(self.problem, said[count:], earlier)
        run_on = run_on_stops(self.prompter.template_for(self.problem))[: MAX_STOPS - len(strategy.stop)]
        tools = strategy.offered_tools
        return ModelCall(self.model, messages, self.sample, tools=tools, stop=strategy.stop, run_on_stops=run_on)


def dataset_key(dataset: DatasetSpec) -> str:
    return f"dataset:{dataset_name(dataset)}"


def examples_key(strategy: Strategy, dataset: DatasetSpec) -> str:
    return f"examples:{strategy.name}:{dataset_name(dataset)}"


def selections(settings: Asking) -> list[tuple[DatasetSpec, Selection]]:
    """Each data set with the part of it to ask. A probe adds new problems as its control."""
    chosen: list[tuple[DatasetSpec, Selection]] = [(each, settings.selection_of(each)) for each in settings.datasets]
    if isinstance(settings, Probe):
        chosen.append((CONTROL, Selection(limit=settings.limit, seed=settings.seed)))
    return chosen


def fetch_sources(home: Home, settings: RunSettings) -> Sources:
    require_writable(home)
    wanted: dict[str, tuple[DatasetSpec, Selection]] = {}
    if isinstance(settings, Asking):
        wanted = {dataset_key(dataset): (dataset, selection) for dataset, selection in selections(settings)}
    if isinstance(settings, Experiment):
        for dataset, strategy in settings.ways:
            if strategy.uses_examples:
                wanted[examples_key(strategy, dataset)] = (_example_source(strategy, dataset), Selection())
    if isinstance(settings, Import):
        wanted[REPLIES_KEY] = (DatasetSpec(**settings.file.model_dump()), Selection())
        if settings.dataset:
            wanted[dataset_key(settings.dataset)] = (settings.dataset, Selection())
    files = {}
    for key, (spec, selection) in wanted.items():
        raw = fetch(spec, home.raw, selection, alone=key == REPLIES_KEY)
        files[key] = {
            "path": raw.path.relative_to(home.raw).as_posix(),
            "sha256": raw.sha256,
            "origin": raw.origin,
        }
    return Sources(home, files)


class Plan:
    """Everything that an experiment asks. Its questions are made as they are needed."""

    def __init__(self, experiment: Experiment, sources: Sources, problems: Mapping[str, Sequence[Problem]]) -> None:
        self.models = experiment.models
        self.size = len(self.models) * sum(
            len(problems[dataset_name(dataset)]) * experiment.samples_of(dataset) for dataset, _ in experiment.ways
        )
        if self.size > MAX_REQUESTS:
            raise InputError(
                f"This run would make {self.size:,} requests, and the limit is {MAX_REQUESTS:,}. Split it up."
            )
        self._experiment = experiment
        self._sets = [
            (dataset, sources.prompter(strategy, dataset), problems[dataset_name(dataset)])
            for dataset, strategy in experiment.ways
        ]
        # A prompt that cannot be made is refused before any other is paid for.
        for _, prompter, chosen in self._sets:
            for problem in chosen:
                prompter.messages(problem)
        self._later_parts = {
            (dataset_name(dataset), prompter): later_parts(chosen)
            for dataset, prompter, chosen in self._sets
            if prompter.strategy.parts_together
        }
        self.rounds = 1 + max((place for each in self._later_parts.values() for place, _ in each.values()), default=0)

    def questions(self, model: ModelSpec, place: int | None = None) -> Iterator[PlannedSample]:
        """All of them, or those with this place in their conversation, counted from 0."""
        for dataset, prompter, chosen in self._sets:
            name, samples = dataset_name(dataset), range(self._experiment.samples_of(dataset))
            capped = model.model_copy(update={"max_tokens": dataset.max_tokens}) if dataset.max_tokens else model
            later = self._later_parts.get((name, prompter), {})
            for problem in chosen:
                own_place, earlier = later.get(problem.problem_id, (0, ()))
                if place in (None, own_place):
                    yield from (PlannedSample(capped, name, prompter, problem, sample, earlier) for sample in samples)


def later_parts(problems: Iterable[Problem]) -> dict[str, tuple[int, Sequence[Problem]]]:
    """By the id of each part but a question's first: its place, counted from 0, and the parts before it."""
    return {
        part.problem_id: (place, parts_before(parts, place))
        for parts in questions_of(problems, attrgetter("source_row", "stem_id", "source_id"))
        for place, part in enumerate(parts[1:], 1)
    }


def _example_source(strategy: Strategy, dataset: DatasetSpec) -> DatasetSpec:
    source = (
        (few_shot_source(strategy.examples) or strategy.examples) if strategy.examples else few_shot_source(dataset)
    )
    if source is None:
        raise InputError(
            f"The {strategy.name} strategy needs solved examples, and {dataset_name(dataset)} has no train split. "
            "Give --examples with a file of solved problems, or with a named set such as gsm8k or math."
        )
    return source.model_copy(update={"strip_diagrams": source.strip_diagrams or dataset.strip_diagrams})
