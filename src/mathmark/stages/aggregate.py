"""Aggregate: group the equal answers among each problem's samples."""

from collections.abc import Sequence

from mathmark.reasoning.consistency import group_answer_lists
from mathmark.stages.context import RunContext
from mathmark.stages.shards import MAX_ROWS
from mathmark.stages.workers import pieces
from mathmark.warehouse.queries import connect, execute
from mathmark.warehouse.store import TableFile

_ANSWERS_A_PIECE = 5000
_SAMPLED_ANSWERS = """
    SELECT dataset, problem_id, list_sort(list((sample, response_id, extracted)) FILTER (extracted IS NOT NULL))
    FROM responses JOIN current_verdicts USING (run_id, response_id)
    WHERE run_id = ? AND scorer = ? AND attempt = 0
    GROUP BY model, dataset, strategy, problem_id
    HAVING count(*) > 1 AND count(extracted) > 0
"""


def group_answers(run: RunContext) -> list[TableFile]:
    """Number the mathematically equal answers among each problem's samples."""
    files: list[TableFile] = []
    with connect(run.home) as connection:
        cursor = execute(connection, _SAMPLED_ANSWERS, [run.run_id, run.settings.scorers[0]])
        while batch := cursor.fetchmany(MAX_ROWS):
            problems = run.problems.problems_of({"dataset": row[0], "problem_id": row[1]} for row in batch)
            lists = (([each[2] for each in row[2]], one.full_text) for row, one in zip(batch, problems, strict=True))
            done = run.workers.map("grouping", group_answer_lists, pieces(lists, _count, _ANSWERS_A_PIECE))
            rows = (
                {"response_id": key, "answer_group": group}
                for row, numbers in zip(batch, run.progress.tracked("grouping answers", len(batch), done), strict=True)
                for (_, key, _), group in zip(row[2], numbers, strict=True)
            )
            files.append(run.store.publish("answer_groups", f"groups-{len(files):04}", rows))
    run.store.keep_only("answer_groups", "", files)
    return files


def _count(problem: tuple[Sequence[str], str]) -> int:
    return len(problem[0])
