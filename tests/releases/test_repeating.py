import shlex

import pytest

from mathmark.experiment.options import experiment_from
from mathmark.experiment.plan import fetch_sources
from mathmark.experiment.stored import continued_run
from mathmark.home import Home
from support.loopback import Status


@pytest.mark.parametrize("stored_format", [2])
def test_repeating_a_limited_command_continues_the_releases_run_with_its_problems(workspace, release, server):
    command = [*shlex.split(release["commands"]["limited"]), "--name", "limited"]
    asked = "SELECT run_id, source_row FROM problems JOIN runs USING (run_id) WHERE name = 'limited' ORDER BY ALL"
    before, answer = workspace.rows(asked), server.answer
    # Stopped once more, it is still found.
    server.answer = lambda request: Status(400, message="Not now.")
    workspace.cli(*command, code=1)
    server.answer, sent = answer, len(server.requests)
    workspace.cli(*command)
    assert workspace.rows(asked) == before
    assert len(server.requests) - sent == 8 - release["answered"]["limited"]


def test_a_run_that_asked_for_file_order_is_not_continued_by_a_sample(workspace):
    workspace.server.answer = lambda request: Status(400, message="Not now.")
    options = {"model": "openai/m", "dataset": workspace.bank(8), "limit": 2}
    run, home = workspace.evaluate(**options, shuffle=False), Home(workspace.home)
    for shuffle, continued in [(False, run.run_id), (None, None)]:
        settings = experiment_from(None, options | {"shuffle": shuffle})
        assert continued_run(home, settings, fetch_sources(home, settings), None, {})[0] == continued
