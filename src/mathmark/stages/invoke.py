"""Invoke: put the problems to the models, and hand their replies on in shards as they complete."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence

from mathmark.experiment.plan import Plan, PlannedSample, ReplyKey
from mathmark.experiment.settings import Experiment
from mathmark.hashing import digest
from mathmark.models.gateway import ReplyStream
from mathmark.models.records import ModelCall, Reply
from mathmark.models.spec import ModelSpec
from mathmark.stages import marking
from mathmark.stages.asking import Failures
from mathmark.stages.context import RunContext
from mathmark.stages.lifecycle import note_expected_replies, note_in_protocol
from mathmark.stages.prepare import read_problems
from mathmark.stages.shards import ShardCutter, remove_orphans, response_row, without_failed_calls
from mathmark.tools.conversation import Conversation
from mathmark.tools.runner import ToolRunner
from mathmark.tools.sandbox.check import check_sandbox
from mathmark.tools.sandbox.sessions import Session
from mathmark.warehouse.store import TableFile

_ASKED_AGAIN = ("wrong", "no_answer", "truncated")
_LOOK_AT_THE_CLOCK_S = 0.25
_LOOK_AT_THE_TOOLS_S = 0.02
# When this many conversations wait for their tools, no new one is begun.
MAX_TOOL_BACKLOG = 256

Turn = tuple[tuple[ReplyKey, Conversation], ModelCall]
Lanes = Sequence[Iterator[Turn]]


def first_attempts(
    run: RunContext, problems: Sequence[TableFile], failures: Failures
) -> Generator[TableFile, None, None]:
    """Every shard of first attempts: those of an earlier pass, then the new ones."""
    plan = _plan(run, problems)
    _note_sandboxes(run)
    note_expected_replies(run, plan.size)
    run.workers.get_ready(plan.size, marking.__name__)
    kept, stored = _stored(run, 0)
    for model in plan.models:
        run.progress.expect(_label(model.title), plan.size // len(plan.models))

    def unasked(model: ModelSpec, place: int) -> Iterator[PlannedSample]:
        return (each for each in plan.questions(model, place) if each.key(0).response_id not in stored)

    yield from _counted(run, kept)
    lanes = [(_turn(question, 0, ()) for question in unasked(model, 0)) for model in plan.models]
    yield from _ask(run, 0, lanes, failures)
    # Where a question's parts share a conversation, each part waits for the round of the one before it.
    for place in range(1, plan.rounds):
        earlier = _EarlierReplies(run, 0)
        yield from _ask(run, 0, [earlier.turns(unasked(model, place)) for model in plan.models], failures)


def corrections(
    run: RunContext, problems: Sequence[TableFile], attempt: int, last_verdicts: Sequence[TableFile], failures: Failures
) -> Generator[TableFile, None, None]:
    """Ask again wherever the attempt before this one was not right."""
    plan = _plan(run, problems)
    verdicts = run.store.rows(last_verdicts, ["response_id", "outcome"])
    missed = {row["response_id"] for row in verdicts if row["outcome"] in _ASKED_AGAIN}
    kept, stored = _stored(run, attempt)
    earlier = _EarlierReplies(run, attempt)

    def lane(model: ModelSpec) -> Iterator[Turn]:
        again = [each for each in plan.questions(model) if each.key(attempt - 1).response_id in missed]
        run.progress.expect(_label(model.title), len(again))
        return earlier.turns(each for each in again if each.key(attempt).response_id not in stored)

    lanes = [lane(model) for model in plan.models]
    yield from _counted(run, kept)
    yield from _ask(run, attempt, lanes, failures)


def _plan(run: RunContext, problems: Sequence[TableFile]) -> Plan:
    assert isinstance(run.settings, Experiment)
    return Plan(run.settings, run.sources, read_problems(run, problems))


def _note_sandboxes(run: RunContext) -> None:
    assert isinstance(run.settings, Experiment)
    if run.settings.sandboxes and not run.cache_only:
        note_in_protocol(run, {"sandboxes": {each.name: check_sandbox(each) for each in run.settings.sandboxes}})


def _prefix(attempt: int) -> str:
    return f"attempt-{attempt:02}-"


def _label(model: str) -> str:
    return f"asking {model}"


def _turn(question: PlannedSample, attempt: int, said: Sequence[str]) -> Turn:
    call, strategy = question.call(said), question.prompter.strategy
    sandbox = strategy.python_sandbox
    session = Session(sandbox, seed=digest([question.problem.full_text, call.sample, attempt])) if sandbox else None
    return (question.key(attempt), Conversation(call, strategy.max_turns, session)), call


def _stored(run: RunContext, attempt: int) -> tuple[list[TableFile], set[str]]:
    """Replies that an earlier pass stored are kept, even if the cache has been pruned since."""
    shards = (without_failed_calls(run.store, shard) for shard in run.store.files("responses", _prefix(attempt)))
    kept = [shard for shard in shards if shard]
    remove_orphans(run.store)
    return kept, {key for shard in kept for key in run.store.read(shard, ["response_id"])[0].to_pylist()}


def _counted(run: RunContext, kept: Sequence[TableFile]) -> Iterator[TableFile]:
    for shard in kept:
        for row in run.store.rows([shard], ["model", "cached"]):
            run.progress.advance(_label(row["model"]), cached=row["cached"])
        yield shard


def _ask(run: RunContext, attempt: int, lanes: Lanes, failures: Failures) -> Iterator[TableFile]:
    cutter = ShardCutter(run.store, _prefix(attempt))
    with run.gateway.stream(lanes) as stream, ToolRunner[ReplyKey](run.home.cache, cache_only=run.cache_only) as tools:
        while tools.backlog or not stream.finished:
            for key, conversation in _ended(stream, tools, in_batches=run.settings.batch):
                tools.release(conversation)
                result = conversation.failure or conversation.reply
                if isinstance(result, Reply):
                    run.progress.advance(_label(key.model), cached=result.cached)
                failures.add(key.model, conversation.failure)
                cutter.add(
                    response_row(key, result, spent_usd=conversation.spent_usd, tool_calls=conversation.tool_log)
                )
                if cutter.is_due:
                    yield cutter.cut()
            if cutter.is_due:
                yield cutter.cut()
    if cutter:
        yield cutter.cut()


def _ended(
    stream: ReplyStream[tuple[ReplyKey, Conversation]], tools: ToolRunner[ReplyKey], *, in_batches: bool
) -> Iterator[tuple[ReplyKey, Conversation]]:
    """Pass conversations between the models and the tools for a moment, and give those that are over."""
    for key, conversation in tools.take(_LOOK_AT_THE_CLOCK_S if stream.finished else 0):
        if conversation.failure:
            yield key, conversation
        else:
            stream.add((key, conversation), conversation.next_call)
    # Turns that trickled in would each become a batch job of their own.
    stream.sends = not (in_batches and tools.backlog)
    stream.reads_lanes = tools.backlog < MAX_TOOL_BACKLOG
    for (key, conversation), result in stream.take(_LOOK_AT_THE_TOOLS_S if tools.backlog else _LOOK_AT_THE_CLOCK_S):
        if conversation.hear(result):
            tools.add(key, conversation)
        else:
            yield key, conversation


class _EarlierReplies:
    """What the model has said in the conversations that an attempt continues, read a shard at a time."""

    def __init__(self, run: RunContext, attempt: int) -> None:
        self._store, self._attempt = run.store, attempt
        self._shard_of = {
            row["response_id"]: shard
            for before in range(max(attempt, 1))
            for shard in run.store.files("responses", _prefix(before))
            for row in run.store.rows([shard], ["response_id", "error"])
            if row["error"] is None
        }

    def turns(self, questions: Iterable[PlannedSample]) -> Iterator[Turn]:
        """A part that follows a failed call is not asked, and waits with it for a resume."""
        by_last_shard = defaultdict(list)
        for question in questions:
            chain = [key.response_id for key in question.said_before(self._attempt)]
            if all(key in self._shard_of for key in chain):
                by_last_shard[self._shard_of[chain[-1]]].append((question, chain))
        for group in by_last_shard.values():
            wanted = {key for _, chain in group for key in chain}
            said = {
                row["response_id"]: row["response"]
                for shard in {self._shard_of[key] for key in wanted}
                for rows in self._store.batches(shard, ["response_id", "response"])
                for row in rows
                if row["response_id"] in wanted
            }
            yield from (_turn(question, self._attempt, [said[key] for key in chain]) for question, chain in group)
