"""When a task's result is reused, and when a task has failed."""

from dataclasses import dataclass
from typing import Any

from prefect.cache_policies import INPUTS, CachePolicy
from prefect.context import TaskRunContext
from prefect.filesystems import LocalFileSystem

from mathmark.errors import MathmarkError
from mathmark.hashing import digest
from mathmark.stages.asking import Failures
from mathmark.stages.context import Output, RunContext
from mathmark.warehouse.store import TableFile


@dataclass
class _WhileIntact(CachePolicy):
    """Reuse a result within its run, while the task's version and inputs are the same and its files are unchanged."""

    def compute_key(
        self, task_ctx: TaskRunContext, inputs: dict[str, Any], flow_parameters: dict[str, Any], **kwargs: Any
    ) -> str:
        run: RunContext = inputs["run"]
        # A `TableFile` among the inputs carries its file's checksum.
        of_inputs = (INPUTS - "run").compute_key(task_ctx, inputs, flow_parameters)
        key = f"{task_ctx.task.name}-{digest([task_ctx.task.version, of_inputs], 32)}"
        # In the run's folder whichever flow calls the task, so that `mathmark resume` finds it.
        folder, store = run.home.stages / run.run_id, task_ctx.result_store
        store.result_storage = LocalFileSystem(basepath=str(folder))
        if store.exists(key) and not all(map(run.store.is_intact, store.read(key).result)):
            (folder / key).unlink()
        return key


INPUTS_WHILE_INTACT = _WhileIntact()


class CallsFailed(MathmarkError):
    """Fails a task, so that a resume runs it again. The flow goes on with the `files` that it did publish."""

    def __init__(self, failures: Failures, files: list[TableFile]) -> None:
        super().__init__(" ".join(failures.lines()))
        self.files = files


def files_unless_failed(run: RunContext, output: Output) -> list[TableFile]:
    if output.failures:
        run.failures.append(output.failures)
        raise CallsFailed(output.failures, output.files)
    return output.files
