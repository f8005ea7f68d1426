import pytest

from mathmark.home import Home
from mathmark.report.html import write_report
from mathmark.report.outline import opened
from support.pages import ATTACK, hostile_run
from support.warehouse import add_run, filled_run, marked


@pytest.fixture(scope="session")
def report_on():
    def write(home, runs, out):
        with opened(home, runs) as source:
            return write_report(source, out)

    return write


@pytest.fixture(scope="session")
def attack():
    return ATTACK


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A warehouse with a run that fills every section, a bare one, and one with hostile text everywhere."""
    home = Home.at(tmp_path_factory.mktemp("report"))
    filled_run(home, name="filled")
    add_run(home, marked("1", "0", "1"), name="bare")
    hostile_run(home)
    return home
