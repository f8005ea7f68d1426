import logging
import stat
import subprocess
from pathlib import Path

import pytest

from mathmark.errors import InputError
from mathmark.home import Home
from support.warehouse import add_run, marked


def is_private(path):
    return not stat.S_IMODE(path.stat().st_mode) & 0o077


def staged(folder):
    subprocess.run("git init -q && git add -A", shell=True, cwd=folder, check=True)
    return subprocess.check_output(["git", "ls-files"], cwd=folder, text=True).split()


def filled(root, *own_files):
    for name in own_files:
        (root / name).parent.mkdir(mode=0o755, parents=True, exist_ok=True)
        (root / name).write_text("*.log")
    home = Home(root)
    home.set_up()
    home.raw.mkdir(exist_ok=True)
    (home.raw / f"{'a' * 64}.csv").touch()
    home.cache.touch()
    add_run(home, marked("1"))
    return home


@pytest.mark.parametrize("there", [(), ("raw/.gitkeep", "warehouse/.gitkeep")], ids=["new", "in a clone"])
def test_a_new_home_is_private_ignored_by_git_and_announced_once(tmp_path, caplog, there):
    with caplog.at_level(logging.INFO, "mathmark"):
        home = filled(tmp_path / "data", *there)
    assert is_private(home.root) and staged(tmp_path) == []
    assert caplog.text.count(f"Made a new home for mathmark's data in {home.root}") == 1
    home.root.chmod(0o750)
    add_run(home, marked("1"))
    assert not is_private(home.root)


@pytest.mark.parametrize("own", ["bank.csv", "raw/bank.csv", "weights/model.bin", ".gitignore"])
def test_a_folder_that_the_user_had_keeps_its_files_as_they_were(tmp_path, own):
    home = filled(tmp_path / "data", own)
    assert set(staged(tmp_path)) == {"data/.gitignore", f"data/{own}"}
    assert (home.root / own).read_text().splitlines()[0] == "*.log"
    assert not any(map(is_private, [home.root, home.root / own, (home.root / own).parent]))
    assert all(map(is_private, [home.cache, home.warehouse, *home.raw.glob("a*"), *home.runs.iterdir()]))


@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o2775, 0o2770)], ids=["own", "a team's"])
def test_an_earlier_release_s_home_is_closed_to_strangers(tmp_path, caplog, before, after):
    (tmp_path / "cache.sqlite").touch()
    tmp_path.chmod(before)
    with caplog.at_level(logging.INFO, "mathmark"):
        Home(tmp_path).set_up()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == after and not caplog.text


@pytest.mark.parametrize("address", ["s3://bucket", "GS://bucket/x", "https://host/x", Path("s3://bucket")])
def test_an_address_is_no_home(monkeypatch, address):
    monkeypatch.setenv("MATHMARK_HOME", str(address))
    for given in (None, address):
        with pytest.raises(InputError, match="is an address"):
            Home.at(given)
