"""`--reader`, for the commands that read a paper and make no run."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from mathmark.home import Home

if TYPE_CHECKING:
    from mathmark.datasets.exams.loading import Reader

READER_FLAGS = ("reader", "Endpoint", "budget", "price", "timeout", "judge_max_tokens", "new_replies")


def reader_from(options: Mapping[str, Any]) -> "Reader":
    from mathmark.papers.structure import roles_of

    if not options["reader"]:
        return roles_of
    from mathmark.experiment.options import one_helper
    from mathmark.stages.paper_reader import roles_outside_a_run

    return partial(roles_outside_a_run, Home.at(), one_helper(options["reader"], options))
