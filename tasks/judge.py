from collections.abc import Sequence
from typing import Any

from prefect import task

from mathmark.judging.judge import JUDGE_VERSION, PAPER_VERSION
from mathmark.stages import judge as stage
from mathmark.stages.context import RunContext
from mathmark.stages.lifecycle import note_in_protocol
from mathmark.tasks.results import INPUTS_WHILE_INTACT, CallsFailed, files_unless_failed
from mathmark.warehouse.store import TableFile


@task(version=JUDGE_VERSION, cache_policy=INPUTS_WHILE_INTACT, result_serializer="json")
def judge(
    run: RunContext, shards: Sequence[TableFile], panel: dict[str, Any], cache_key: str, renew: bool
) -> list[TableFile]:
    """Have the panel mark the reasoning in these shards. `cache_key` stands for what else a judge is shown."""
    return files_unless_failed(run, stage.judge(run, shards, panel, cache_key, renew))


def judge_all(run: RunContext, shards: Sequence[TableFile], *, renew: bool = False) -> list[TableFile]:
    """Run `judge` on as many shards at a time as memory allows, if the run has judges."""
    if not run.settings.judges:
        return []
    stage.warn_of_self_judging(run, shards)
    note_in_protocol(run, {"judge_paper_version": PAPER_VERSION})
    panel, cache_key = run.record.protocol["judges"], stage.cache_key(run, shards)
    judgements = []
    for together in stage.rounds(run, shards):
        try:
            judgements += judge(run, together, panel, cache_key, renew)
        except CallsFailed as failed:
            judgements += failed.files
    run.store.keep_only("judgements", "", judgements)
    return judgements
