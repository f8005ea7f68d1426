"""What CONTRIBUTING.md says of where things go is true."""

import re

import click
import pytest

from mathmark.cli.running import run
from mathmark.experiment.settings import MODEL_SCORERS
from mathmark.grading.scorers import SCORER_NAMES
from mathmark.prompts.strategies import BUILT_IN
from support.workspace import REPOSITORY


def test_each_list_is_where_its_recipe_says():
    places = re.findall(r"`([A-Z_]+)` in `([\w/]+\.py)`", (REPOSITORY / "CONTRIBUTING.md").read_text())
    assert len(places) > 5
    for name, path in places:
        source = REPOSITORY / "src" / "mathmark" / path.removeprefix("src/mathmark/")
        assert re.search(rf"^{name}\b.* = ", source.read_text(), re.M), (name, path)


@pytest.mark.parametrize(("option", "names"), [("strategy", BUILT_IN), ("scorer", [*SCORER_NAMES, *MODEL_SCORERS])])
def test_the_help_names_all_that_is_built_in(option, names):
    [words] = [re.findall(r"[\w-]+", each.help) for each in run.get_params(click.Context(run)) if each.name == option]
    assert set(names) - set(words) == set()
