from fractions import Fraction

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mathmark.datasets.problems import load_problems
from mathmark.datasets.sources import fetch, keep_table
from mathmark.datasets.specs import DatasetSpec, Selection
from mathmark.errors import InputError
from support.banks import load_bank, write_file

COLUMNS = {"id": ["a", "b"], "Problem": ["Halve 1.", "Halve 6."], "Answer": ["1/2", "3"], "level": [None, 2]}
ROWS = pa.table(COLUMNS).to_pylist()


@pytest.fixture
def problems(tmp_path):
    def read(table):
        spec = DatasetSpec(source=keep_table(table, tmp_path))
        return load_problems(fetch(spec, tmp_path, Selection()), spec).problems

    return read


@pytest.mark.parametrize(
    "table",
    [
        ROWS,
        iter(ROWS),
        COLUMNS,
        pa.table(COLUMNS),
        pd.DataFrame(COLUMNS).set_index("id"),
        pd.DataFrame(COLUMNS | {"Answer": [Fraction(1, 2), np.int64(3)], "level": pd.array([None, 2], "Int64")}),
    ],
)
def test_a_table_in_memory_gives_the_problems_of_its_file(problems, tmp_path, table):
    assert problems(table) == load_bank(write_file(tmp_path / "bank.jsonl", ROWS)).problems


def test_numbers_keep_their_digits(problems):
    frame = pd.DataFrame({"question": ["A tenth?"], "answer": np.array([0.1], "float32"), "tags": [np.array([1, 2])]})
    (problem,) = problems(frame)
    assert (problem.reference, problem.other_columns) == ("0.1", '{"tags": "1, 2"}')


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([ROWS[0], "Halve 6."], "Row 2 is a str"),
        (ROWS[0], "Put a single row in a list"),
        ([{"question": object()}], "Row 1 cannot be stored"),
        (7, "is no table"),
        (pd.DataFrame({"question": []}), "has no rows"),
    ],
)
def test_what_is_no_table_is_refused(problems, table, message):
    with pytest.raises(InputError, match=message):
        problems(table)
