from collections.abc import Sequence

from prefect import task
from prefect.artifacts import create_table_artifact

from mathmark.grading import GRADER_VERSION
from mathmark.stages import aggregate as stage
from mathmark.stages.context import RunContext
from mathmark.stages.summary import RunSummary, conclude
from mathmark.tasks.results import INPUTS_WHILE_INTACT
from mathmark.warehouse.runs import WHOLE_RUN
from mathmark.warehouse.store import TableFile


@task(version=GRADER_VERSION, cache_policy=INPUTS_WHILE_INTACT, result_serializer="json")
def group_answers(run: RunContext, verdicts: Sequence[TableFile]) -> list[TableFile]:
    """Find the equal answers among each problem's samples, for voting. `verdicts` are all of the main scorer's."""
    return stage.group_answers(run)


@task(persist_result=False)
def aggregate(run: RunContext, results: Sequence[TableFile], work: Sequence[str] = (WHOLE_RUN,)) -> RunSummary:
    """Once all `results` are published, write the leaderboard and the report, and record the `work` as done."""
    run.stop_if_abandoned()
    summary = conclude(run, work)
    create_table_artifact(summary.leaderboard, key="leaderboard", description=f"Run {run.run_id}")
    return summary
