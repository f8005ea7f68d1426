from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mathmark import MathmarkError
from mathmark.home import Home
from mathmark.warehouse import store as store_module
from mathmark.warehouse.layout import run_files
from mathmark.warehouse.parquet import ROW_GROUP_BYTES
from mathmark.warehouse.queries import connect, fetch
from mathmark.warehouse.store import RunStore


def reply(number, text="So 4.", **changes):
    keys = {"response_id": f"r{number}", "model": "m", "dataset": "d", "strategy": "s", "problem_id": "p"}
    return keys | {"sample": number, "attempt": 0, "response": text, "cached": False} | changes


@pytest.fixture
def store(tmp_path):
    return RunStore(Home.at(tmp_path), "run")


def test_long_replies_among_short_ones_are_written_read_and_dropped_in_bounded_pieces(store):
    rows = [reply(n, f"{n}" + "x" * (100_000 if n >= 2000 else 5)) for n in range(2120)]
    file = store.publish("responses", "all", rows)
    [path] = run_files(store.home, "responses", "run")
    groups = pq.read_metadata(path).to_dict()["row_groups"]
    assert 3 < len(groups) < 8 and max(group["total_byte_size"] for group in groups) < 1.1 * ROW_GROUP_BYTES
    # As format 1 wrote it.
    pq.write_table(store.read(file), path)
    batches = list(store.batches(file, ["response", "sample"], 1_000_000))
    assert max(sum(len(row["response"]) for row in batch) for batch in batches) <= 1_000_000
    assert [row["response"] for batch in batches for row in batch] == [row["response"] for row in rows]
    fewer = store.drop_rows(file, {"r0", "r2119", "absent"})
    assert [row["sample"] for row in store.rows([fewer], ["sample"])] == list(range(1, 2119))
    assert store.is_intact(fewer) and pq.read_metadata(path).num_row_groups > 3


@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(0, 3000), max_size=30), st.integers(1, 5000))
def test_batches_hold_every_row_once_and_pass_the_bound_only_alone(tmp_path_factory, lengths, bound):
    store = RunStore(Home.at(tmp_path_factory.mktemp("home")), "run")
    file = store.publish("responses", "all", [reply(n, "x" * length) for n, length in enumerate(lengths)])
    batches = [[len(row["response"]) for row in batch] for batch in store.batches(file, ["response"], bound)]
    assert [length for batch in batches for length in batch] == lengths
    assert all(len(batch) == 1 or (len(batch) > 0 and sum(batch) <= bound) for batch in batches)


@pytest.mark.parametrize(
    "fault",
    [{"model": None}, {"sample": -1}, {"response_id": "r0"}, {"finish_reason": "bored"}, {"error": "and a reply"}],
)
def test_each_kind_of_check_still_refuses_its_row(store, fault):
    with pytest.raises(MathmarkError, match="failed their check"):
        store.publish("responses", "all", [reply(0), reply(1, **fault)])
    assert store.names("responses") == []


def test_a_key_of_several_columns_is_still_checked(store):
    call = {"response_id": "r", "turn": 0, "position": 0, "tool": "t", "arguments": "", "result": ""}
    store.publish("tool_calls", "all", [call, call | {"response_id": "other"}])
    with pytest.raises(MathmarkError, match="failed their check"):
        store.publish("tool_calls", "all", [call, call])


def test_threads_publish_together_and_a_file_removed_after_the_listing_is_passed_over(store, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        files = list(pool.map(lambda n: store.publish("responses", f"shard-{n}", [reply(n)]), range(8)))
    assert store.files("responses") == files
    listed = run_files(store.home, "responses", "run")
    store.remove("responses", "shard-0")
    assert store.names("responses", "shard") == [file.name for file in files[1:]]
    monkeypatch.setattr(store_module, "run_files", lambda *_: listed)
    assert store.files("responses") == files[1:] and len(store.stored("responses")) == 7


def test_a_query_that_meets_a_removed_file_is_made_again(store):
    class RemovingAfterTheListing:
        def execute(self, sql, parameters):
            if store.names("responses", "b"):
                listed = list(map(str, run_files(store.home, "responses", "run")))
                store.remove("responses", "b")
                return connection.execute("SELECT sum(sample) AS n FROM read_parquet(?)", [listed])
            return connection.execute(sql, parameters)

    for number, name in enumerate("ab"):
        store.publish("responses", name, [reply(number)])
    with connect(store.home) as connection:
        assert fetch(RemovingAfterTheListing(), "SELECT sum(sample) AS n FROM responses") == [{"n": 0}]
