import io
import itertools
import shutil
import zipfile

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from mathmark.cli.app import cli
from mathmark.errors import InputError
from mathmark.home import Home
from mathmark.stages.summary import write_outputs
from mathmark.warehouse import integrity, packs, removal
from mathmark.warehouse.catalog import current_catalog, public_catalog
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.queries import query
from support.warehouse import add_run, marked


def command(home, *arguments, code=0, answer=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), env={"MATHMARK_HOME": str(home.root)}, input=answer)
    assert result.exit_code == code, (result.output, result.exception)
    return result.output


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("upkeep"))


@pytest.fixture(scope="module")
def packed(home, tmp_path_factory):
    """Two strong models agree against the reference of problem 0; on problem 1 only a strong and a weak one do."""
    spelling = {"a": r"\dfrac{1}{2}", "b": "1/2", "weak": "1/2"}
    patterns = {"a": "001111", "b": "011111", "weak": "000001"}
    replies = [
        reply | {"extracted": spelling[model]} for model in patterns for reply in marked(*patterns[model], model=model)
    ]
    run, file = add_run(home, replies), tmp_path_factory.mktemp("pack") / "runs.zip"
    command(home, "pack", run.run_id, "--out", file)
    return run, file


def test_a_run_is_tagged_renamed_and_deleted_only_when_confirmed(home):
    run, other = (add_run(home, marked("1", "0", dataset="own")) for _ in range(2))
    home.cache.write_bytes(b"")
    command(home, "tag", run.run_id, "paper", "old")
    command(home, "tag", run.run_id, "old", "--remove")
    command(home, "rename", run.run_id, "step-4000")
    assert query("SELECT name, tags FROM runs WHERE run_id = ?", [run.run_id], home=home) == [
        {"name": "step-4000", "tags": ["paper"]}
    ]
    listed = command(home, "runs", "--tag", "paper")
    assert run.run_id in listed and other.run_id not in listed
    for answer in ("n\n", ""):
        command(home, "delete", "step-4000", code=2, answer=answer)
    with exclusive(home, run.run_id):
        assert "Another process" in command(home, "delete", "step-4000", "--yes", code=1)
    command(home, "delete", "step-4000", answer="y\n")
    assert not [path for path in home.root.rglob(f"*{run.run_id}*") if path.parent != home.locks]
    assert query("SELECT DISTINCT run_id FROM results WHERE dataset = 'own'", home=home) == [{"run_id": other.run_id}]
    assert home.cache.exists()


def test_a_colleague_gets_the_same_rows_and_a_report_that_lists_suspect_references(home, packed, tmp_path):
    (run, file), theirs = packed, Home(tmp_path / "theirs")
    command(theirs, "unpack", file)
    assert "here already" in command(theirs, "unpack", file)
    assert query("SELECT unpacked FROM runs", home=theirs) == [{"unpacked": True}]
    for view in ("(SELECT * EXCLUDE (unpacked) FROM runs)", "results", "leaderboard"):
        sql = f"FROM {view} WHERE run_id = '{run.run_id}' ORDER BY ALL"
        assert query(sql, home=theirs) == query(sql, home=home)
    assert query("SELECT problem_id, models FROM suspect_references", home=theirs) == [
        {"problem_id": "p0", "models": ["a", "b"]}
    ]
    assert "References that may be wrong" in (theirs.runs / run.run_id / "report.html").read_text()
    command(theirs, "sql", "SELECT model, [1, 2] AS pair, accuracy FROM leaderboard", "--out", tmp_path / "a.parquet")
    assert pq.read_schema(tmp_path / "a.parquet").types[2] == pa.float64()
    assert pq.read_table(tmp_path / "a.parquet")["pair"].to_pylist() == [[1, 2]] * 3


def test_the_question_counts_what_cannot_be_had_again(workspace):
    def question(*names):
        return workspace.cli("delete", *names, code=2).stderr

    workspace.evaluate(3, name="cached", judge="gemini/judge")
    workspace.evaluate(2, name="new", new_replies=True)
    assert "Every reply is still in the cache" in question("cached")
    assert "cannot be had again: replies 2." in question("new")
    reply = workspace.value("SELECT min(response_id) FROM results JOIN runs USING (run_id) WHERE name = 'cached'")
    workspace.cli("review", "set", reply, "wrong", "--run", "cached")
    workspace.cli("cache", "prune", "--all")
    assert "cannot be had again: replies 8, reviews 1." in question("cached", "new")


class Stopped(BaseException):
    pass


def stopping(monkeypatch, module, name, at):
    """As a kill would: from this call on, nothing more is done."""
    calls, real = itertools.count(), getattr(module, name)

    def call(*arguments, **options):
        if next(calls) >= at:
            raise Stopped
        return real(*arguments, **options)

    monkeypatch.setattr(module, name, call)


@pytest.mark.parametrize("at", [0, 1, 4, 9])
def test_a_stopped_deletion_is_finished_by_the_next_command(home, monkeypatch, at):
    run_ids = [add_run(home, marked("1", "0", dataset="stopped")).run_id for _ in range(2)]
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stopping(patch, shutil, "rmtree", at)
        removal.delete(home, run_ids)
    assert not any(run_id in command(home, "runs") for run_id in run_ids)
    assert not [path for each in run_ids for path in home.root.rglob(f"*{each}*") if path.parent != home.locks]


def test_a_stopped_unpacking_leaves_nothing_of_the_run(packed, tmp_path, monkeypatch):
    (run, file), theirs = packed, Home(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        stopping(patch, packs, "save_run", 0)
        patch.setattr(packs, "remove_files", lambda *_: None)
        packs.unpack(theirs, file, write_outputs)
    assert (theirs.runs / run.run_id / "report.html").exists() and any(theirs.stages.iterdir())
    assert query("FROM responses", home=theirs) == []
    assert not [path for path in tmp_path.rglob(f"*{run.run_id}*") if path.parent != theirs.locks]


def with_bad_outcome(content):
    rows, out = pq.read_table(io.BytesIO(content)), io.BytesIO()
    place = rows.column_names.index("outcome")
    pq.write_table(rows.set_column(place, "outcome", pa.array(["nearly"] * len(rows))), out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda name, content: ("../outside.parquet", content), "was not made by"),
        (lambda name, content: (name, with_bad_outcome(content)), "fails the check"),
        (lambda name, content: (name.replace("run_id=2", "run_id=3"), content), "fails the check"),
        (lambda name, content: (f"raw/{'0' * 64}.csv", content), "does not match its checksum"),
    ],
)
def test_a_faulty_pack_adds_nothing(packed, tmp_path, change, said):
    with zipfile.ZipFile(packed[1]) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(*(change(name, good.read(name)) if "/verdicts/" in name else (name, good.read(name))))
    with pytest.raises(InputError, match=said):
        packs.unpack(Home(tmp_path / "home"), tmp_path / "bad.zip", write_outputs)
    assert not list(tmp_path.rglob("run_id=2*")) and not list(tmp_path.rglob("*.csv"))


def test_doctor_reads_only_what_changed_unless_asked(home, packed, monkeypatch):
    command(home, "doctor")
    read, is_sound = [], integrity.is_sound
    monkeypatch.setattr(integrity, "is_sound", lambda path: read.append(path) or is_sound(path))
    changed = next(home.warehouse.glob(f"verdicts/run_id={packed[0].run_id}/*.parquet"))
    good = changed.read_bytes()
    changed.write_bytes(good[:60] + b"\xff" * 8 + good[68:])
    for _ in range(2):
        assert str(changed) in command(home, "doctor", code=1)
    assert read == [changed, changed]
    changed.write_bytes(good)
    command(home, "doctor", "--all")
    assert set(read) == set(home.warehouse.glob("*/*/*.parquet"))


def test_a_table_that_the_user_saved_among_the_views_outlives_their_renewal(tmp_path):
    current_catalog(home := Home(tmp_path))
    duckdb.connect(public_catalog(home)).close()
    current_catalog(home, rebuild=True)
    assert not list(home.warehouse.glob("kept-*"))
    with duckdb.connect(public_catalog(home)) as client:
        client.execute("CREATE TABLE mine AS SELECT 7")
    current_catalog(home, rebuild=True)
    [kept] = home.warehouse.glob("kept-*")
    with duckdb.connect(kept) as client:
        assert client.execute("FROM mine").fetchall() == [(7,)]
