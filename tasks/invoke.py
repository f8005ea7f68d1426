"""The tasks that give a run its replies. Those that yield shards are read through `flows.streaming.streamed`."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from prefect import task

from mathmark.experiment.plan import Sources
from mathmark.stages import import_replies as importing
from mathmark.stages import invoke as asking
from mathmark.stages import probe as probing
from mathmark.stages.asking import Failures
from mathmark.stages.context import RunContext
from mathmark.tasks.results import INPUTS_WHILE_INTACT, CallsFailed, files_unless_failed
from mathmark.warehouse.store import TableFile


@task(persist_result=False)
def invoke(
    run: RunContext, problems: Sequence[TableFile], attempt: int = 0, verdicts: Sequence[TableFile] = ()
) -> Iterator[TableFile]:
    """Yield the shards of replies that are stored, then ask for the rest. Fails at its end if any call did.

    A later `attempt` asks again wherever `verdicts`, those of the attempt before, are not right.
    """
    run.failures.append(failures := Failures())
    if attempt:
        yield from _until_abandoned(run, asking.corrections(run, problems, attempt, verdicts, failures))
    else:
        yield from _until_abandoned(run, asking.first_attempts(run, problems, failures))
    if failures:
        raise CallsFailed(failures, [])


@task(persist_result=False)
def read_replies(run: RunContext, sources: Sources) -> Iterator[TableFile]:
    """Yield the shards of an imported file, in place of `prepare` and `invoke`."""
    yield from _until_abandoned(run, importing.import_replies(run, sources))


@task(version="1", cache_policy=INPUTS_WHILE_INTACT, result_serializer="json")
def probe(run: RunContext, problems: Sequence[TableFile]) -> list[TableFile]:
    """Ask for the rest of each problem, in place of its answer."""
    return files_unless_failed(run, probing.probe(run, problems))


def _until_abandoned(run: RunContext, shards: Generator[TableFile, None, None]) -> Iterator[TableFile]:
    with closing(shards):
        for shard in shards:
            yield shard
            run.stop_if_abandoned()
