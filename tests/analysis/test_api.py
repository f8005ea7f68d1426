import json

import pyarrow as pa
import pytest
from click.testing import CliRunner

import mathmark
from mathmark.cli.app import cli
from mathmark.home import Home
from mathmark.stages.summary import summarise
from support.warehouse import add_run, marked


def scored(dataset, *patterns):
    replies = marked(*patterns, dataset=dataset)
    return [reply | dict.fromkeys(("problem_id", "stem_id"), f"{dataset}{reply['problem']}") for reply in replies]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """As `evaluate` returns them, in a home that nothing else names."""
    home = Home.at(tmp_path_factory.mktemp("api"))
    settings = [{"models": {"model": {"temperature": value, "stop": stop}}} for value, stop in ((0, "a"), (0.7, ["b"]))]
    old = add_run(home, scored("x", *["11"] * 20) + scored("y", "10", "11"), name="old", protocol=settings[0])
    new = add_run(home, scored("x", *["01"] * 20) + scored("y", "00", "11"), name="new", protocol=settings[1])
    return home, summarise(home, old), summarise(home, new)


@pytest.mark.parametrize("name", ["compare", "table", "scaling"])
def test_it_gives_what_the_command_prints(runs, name):
    home, old, new = runs
    function = getattr(mathmark, name)
    found = function(old, new)
    assert isinstance(found, pa.Table) and found.equals(function("old", new.run_id, home=home.root))
    result = CliRunner().invoke(cli, [name, "old", "new", "--json"], env={"MATHMARK_HOME": str(home.root)})
    printed = json.loads(result.stdout)
    keys = [key for key in printed[0] if key != "protocol_differences" and key in found.column_names]
    assert len(keys) > 10
    assert found.select(keys).to_pylist()[: len(printed)] == [{key: row[key] for key in keys} for row in printed]


def test_options_take_one_value_or_several(runs):
    _, old, new = runs
    assert mathmark.compare(old, new)["dataset"].to_pylist() == ["x", "y", "average"]
    assert mathmark.compare(old, new, dataset="x")["difference"].to_pylist() == [-0.5]
    assert mathmark.table(new, dataset=["y"])["average"].to_pylist() == [0.5]
    best = mathmark.scaling(new, k=2, method="best-reward", reward=lambda question, response: len(response))
    assert (best["k"].to_pylist(), best.schema.field("could_end_low").type) == ([2, 2], pa.float64())


def test_a_gate_that_is_not_passed_raises(runs):
    _, old, new = runs
    assert mathmark.compare(new, old, threshold=0.02, floor={"average": 0.8}).num_rows == 3
    with pytest.raises(mathmark.MathmarkError, match="fell by more than 2 points"):
        mathmark.compare(old, new, threshold=0.02)
    with pytest.raises(mathmark.MathmarkError, match="below the floor"):
        mathmark.compare(new, floor=0.6)


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 1.5}, {"method": "vote"}, {"model": "other"}])
def test_bad_options_are_named(runs, options):
    with pytest.raises(mathmark.InputError, match=r"from 1 up|Choose from"):
        mathmark.scaling(runs[1], **options)
