"""Turn a function into a stage: a Prefect task that is skipped when its output already exists."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from prefect import task
from pydantic_core import to_jsonable_python

from mathmark.hashing import digest
from mathmark.tasks.context import RunContext
from mathmark.warehouse.store import Part

Inputs = ParamSpec("Inputs")


@dataclass(frozen=True)
class Output:
    parts: list[Part]
    # Calls that got no reply. A stage with any is not finished, so it runs again on resume.
    failures: tuple[str, ...] = ()

    def of(self, table: str) -> list[Part]:
        return [part for part in self.parts if part.table == table]


class _Unfinished(Exception):
    def __init__(self, output: Output) -> None:
        super().__init__(" ".join(output.failures))
        self.output = output


Stage = Callable[Concatenate[RunContext, Inputs], Output]


def stage(version: str) -> Callable[[Stage[Inputs]], Stage[Inputs]]:
    """The cache key hashes `version` and the arguments; a `Part` among them carries its file's checksum."""

    def decorate(work: Stage[Inputs]) -> Stage[Inputs]:
        @wraps(work)
        def run_stage(run: RunContext, /, *args: Inputs.args, **kwargs: Inputs.kwargs) -> Output:
            key = f"{work.__name__}-{digest([version, to_jsonable_python([args, kwargs])], 32)}"

            def publish() -> Any:
                output = work(run, *args, **kwargs)
                if output.failures:
                    raise _Unfinished(output)
                return to_jsonable_python(output.parts)

            cached = task(
                name=work.__name__,
                cache_key_fn=lambda *_: key,
                persist_result=True,
                result_storage=run.home.stages / run.run_id,
                result_serializer="json",
            )(publish)
            try:
                parts = [Part(**part) for part in cached()]
                if not all(map(run.store.is_intact, parts)):
                    parts = [Part(**part) for part in cached.with_options(refresh_cache=True)()]
            except _Unfinished as unfinished:
                run.failures += unfinished.output.failures
                return unfinished.output
            return Output(parts)

        return run_stage

    return decorate
