import pytest

from mathmark.home import Home


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """Building a warehouse's views is slow, so the tests share one and each adds its own runs."""
    return Home.at(tmp_path_factory.mktemp("analysis"))


@pytest.fixture
def home(shared_home, monkeypatch):
    monkeypatch.setenv("MATHMARK_HOME", str(shared_home.root))
    return shared_home
