"""A corrected reference holds for that problem of that file."""

from datetime import UTC, datetime

import pytest

from mathmark.home import Home
from mathmark.warehouse.references import carry_corrections, corrections
from mathmark.warehouse.runs import new_run_id
from mathmark.warehouse.store import RunStore
from support.warehouse import add_run, marked

FILE = {"origin": "bank.csv", "sha256": "a"}
PROBLEM = {"dataset": "bank", "problem_id": "p0", "reference": "1"}


def correct(home, reference, **run_fields):
    row = PROBLEM | {"label": "row 2", "original": "1", "reference": reference, "reviewer": "first"}
    row |= {"marked_by": "rules", "undoes": reference is None, "corrected_at": datetime.now(UTC)}
    tables = {"reference_corrections": [row]}
    add_run(home, marked("1"), tables=tables, inputs={"dataset:bank": FILE}, **run_fields)


def carried(home, file=FILE, **changes):
    store, problem = RunStore(home, new_run_id()), PROBLEM | changes
    carry_corrections(store, {f"dataset:{problem['dataset']}": file}, "prepare", [problem])
    return [row["reference"] for row in corrections(store).values()]


def test_the_newest_of_the_user_s_own_corrections_follows_the_file(tmp_path):
    correct(home := Home(tmp_path), "2")
    correct(home, "3")
    correct(home, "4", unpacked=True)
    assert carried(home) == carried(home, FILE | {"sha256": "edited elsewhere"}) == ["3"]
    assert carried(home, FILE | {"origin": "copy.csv"}, dataset="copy") == ["3"]
    assert carried(home, {"origin": "other.csv", "sha256": "b"}) == []
    assert carried(home, reference="mended in the file") == carried(home, problem_id="p1") == []
    correct(home, None)
    assert carried(home) == []


@pytest.mark.parametrize("command", ["run --model openai/gpt-6-luna --dataset", "import --model elsewhere"])
def test_a_repeated_command_keeps_it(workspace, command):
    workspace.write("bank.csv", "id,question,answer,response\nq1,Double 1.,3,It is 2.\n")
    workspace.cli(*command.split(), "bank.csv")
    workspace.cli("review", "reference", "q1", "2", "--reviewer", "first")
    workspace.cli(*command.split(), "bank.csv")
    assert workspace.rows("SELECT reference, correct FROM results") == [("2", True)] * 2
    assert workspace.value("SELECT count(*) FROM runs WHERE protocol LIKE '%3 became 2, by first%'") == 2
