"""What later changes to the tables will rely on, tried on the release's home."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from releases.snapshots import assert_whole

import mathmark.schemas
from mathmark import MathmarkError, query
from mathmark.files.atomic import published
from mathmark.home import Home
from mathmark.schemas.tables import TABLES
from mathmark.warehouse import migrations
from mathmark.warehouse.integrity import damaged_files
from mathmark.warehouse.layout import table_files
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.parquet import arrow_schema, read_file, write_file
from mathmark.warehouse.runs import find_run, save_run

# An upgrade changes nothing but by rename, so dying just before each one is dying anywhere.
_KILLED_AT_RENAMES = """
import itertools, os, shutil, signal, sys
import duckdb, mathmark.schemas.tables, mathmark.warehouse.parquet
from mathmark.home import Home
from mathmark.warehouse.migrations import upgrade

def dying_at(fatal, renames=itertools.count(), replace=os.replace):
    def rename(source, target):
        if str(target).startswith(home) and next(renames) == fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        replace(source, target)
    return rename

for fatal in map(int, sys.argv[2:]):
    home = str(shutil.copytree(sys.argv[1], f"{sys.argv[1]}-killed-{fatal}"))
    if not os.fork():
        os.replace = dying_at(fatal)
        upgrade(Home.at(home))
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""
_WITH_LATER_SCHEMAS = """
import sys
from importlib.util import module_from_spec, spec_from_file_location
import mathmark
later = spec_from_file_location("mathmark.schemas", f"{sys.argv[2]}/__init__.py")
sys.modules[later.name] = module_from_spec(later)
from mathmark.home import Home
from mathmark.warehouse.integrity import damaged_files
from mathmark.warehouse.locks import exclusive
from mathmark.warehouse.store import RunStore

home = Home.at(sys.argv[1])
run_id = min(path.name for path in home.runs.iterdir())

def check():
    assert list(damaged_files(home)) == []
    assert {(row["mood"], row["steady"]) for row in RunStore(home, run_id).stored("verdicts")} == {(None, True)}
    assert mathmark.query("SELECT DISTINCT mood, steady FROM verdicts", home=home) == [{"mood": None, "steady": True}]
    assert mathmark.query("FROM remarks", home=home) == []
    assert mathmark.query("SELECT DISTINCT twice = 2 * graded AS ok FROM leaderboard", home=home) == [{"ok": True}]

with exclusive(home, run_id):
    check()
    assert (home.warehouse / "FORMAT").read_text() == "1\\n"
check()
assert mathmark.query("SELECT DISTINCT twice = 2 * graded AS ok FROM metrics", home=home) == [{"ok": True}]
assert len(mathmark.query("FROM runs_without_metrics", home=home)) == 1
"""


@pytest.fixture
def home(release, tmp_path):
    return Home.at(tmp_path / "home")


def stored_rows(home):
    """The order of a sum, and of the leaderboard's rows, is not fixed."""

    def settled(row):
        return str([round(value, 9) if isinstance(value, float) else value for value in row.values()])

    files = table_files(home, "*")
    return {path.relative_to(home.root): sorted(map(settled, read_file(path).to_pylist())) for path in files}


@pytest.mark.parametrize("points", [(1, 4, 18), pytest.param(range(200), marks=pytest.mark.slow)], ids=["some", "all"])
def test_a_kill_at_any_point_is_made_good_by_the_next_command(home, release, points):
    subprocess.run([sys.executable, "-c", _KILLED_AT_RENAMES, home.root, *map(str, points)], check=True)
    killed = [Home.at(path) for path in sorted(home.root.parent.glob("home-killed-*"))]
    assert sum(not migrations.is_upgraded(each) for each in killed) >= 3
    migrations.upgrade(home)
    for each in killed:
        assert migrations.upgrade(each) and not list(each.warehouse.glob("*/*/.*.tmp"))
        assert stored_rows(each) == stored_rows(home)
    assert_whole(killed[len(killed) // 2], release["contents"])


def test_processes_that_meet_an_old_home_together_all_read_it(home, release):
    program = "import mathmark; print(len(mathmark.query('FROM results, (FROM leaderboard LIMIT 1)')))"
    environment = os.environ | {"MATHMARK_HOME": str(home.root)}
    started = [subprocess.Popen([sys.executable, "-c", program], env=environment, stdout=subprocess.PIPE) for _ in "ab"]
    assert [int(each.communicate()[0]) for each in started] == [len(release["contents"]["results"])] * 2
    assert migrations.is_upgraded(home)


@pytest.mark.parametrize("stored_format", [1, 2])
def test_a_column_that_old_files_lack_is_nullable_or_has_a_default(release):
    for table, rows in release["contents"].items():
        if table in TABLES and rows:
            added = [column for name, column in TABLES[table].to_schema().columns.items() if name not in rows[0]]
            assert [column.name for column in added if not column.nullable and column.default is None] == []


def test_a_new_column_table_and_figure_need_no_step_of_their_own(home, tmp_path):
    def change(name, old, new):
        text = (later / name).read_text()
        assert old in text
        (later / name).write_text(text.replace(old, f"{new}{old}"))

    later = shutil.copytree(Path(mathmark.schemas.__file__).parent, tmp_path / "schemas")
    config = '\n    class Config:\n        name = "{}"\n'.format
    change("tables.py", config("verdicts"), "    mood: str = Field(nullable=True)\n")
    change("tables.py", config("verdicts"), "    steady: bool = Field(default=True)\n")
    change("tables.py", "class Probes(", f"class Remarks(TableSchema):\n    remark: str\n{config('remarks')}\n")
    change("tables.py", config("metrics"), "    twice: int = Field(nullable=True)\n")
    change("views/20_leaderboard.sql", "count(cost_usd) AS priced,", "2 * count(*) FILTER (counted) AS twice, ")
    subprocess.run([sys.executable, "-c", _WITH_LATER_SCHEMAS, home.root, later], check=True)


def test_data_migrations_run_once_in_order_and_on_links_while_the_home_is_in_use(home, monkeypatch):
    def appending(letter):
        def migrate(home):
            for path in table_files(home, "reviews"):
                rows = read_file(path)
                changed = [row | {"reviewer": row["reviewer"] + letter} for row in rows.to_pylist()]
                with published(path) as temporary:
                    write_file(temporary, arrow_schema("reviews"), [rows.from_pylist(changed, rows.schema)])

        return migrate

    def reviewer():
        return query("SELECT reviewer FROM reviews", home=home)[0]["reviewer"]

    steps = [*migrations.DATA_MIGRATIONS, appending("a"), appending("b")]
    monkeypatch.setattr(migrations, "DATA_MIGRATIONS", steps)
    before = stored_rows(home)
    with exclusive(home, next(home.runs.iterdir()).name):
        assert reviewer() == "firstab" and stored_rows(home) == before
        with pytest.raises(MathmarkError, match="earlier version of mathmark is still working"):
            save_run(home, find_run(home))
    assert reviewer() == "firstab"
    steps.append(appending("c"))
    assert reviewer() == "firstabc"


def test_files_that_duckdb_wrote_back_are_upgraded_or_else_left_for_doctor(home, release):
    def write_back(path, columns="*"):
        rows = duckdb.sql(f"SELECT {columns} FROM read_parquet(?, hive_partitioning = false)", params=[str(path)])
        duckdb.from_arrow(rows.to_arrow_table()).write_parquet(str(path))

    for path in table_files(home, "*"):
        write_back(path)
    harmed = Home.at(shutil.copytree(home.root, home.root.with_name("harmed")))
    write_back(nulled := table_files(harmed, "verdicts")[0], "* REPLACE (NULL::TEXT AS outcome)")
    write_back(mistyped := table_files(harmed, "problems")[0], "* REPLACE ('top' AS source_row)")
    assert_whole(home, release["contents"])
    assert list(damaged_files(home)) == []
    assert migrations.upgrade(harmed) and set(damaged_files(harmed)) == {nulled, mistyped}


def test_a_damaged_file_is_left_for_doctor_and_stops_no_upgrade(home):
    harmed = [table_files(home, table)[0] for table in ("responses", "runs")]
    for path in harmed:
        path.write_bytes(b"lost")
    assert migrations.upgrade(home)
    assert set(damaged_files(home)) == set(harmed)
