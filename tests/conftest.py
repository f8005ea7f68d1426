import gc
import os
import re
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi
import pytest

from mathmark.flows.hosting.session import keep_analytics_off
from support.databases import CopiedViews, KeptOpen

_OUTSIDE_SETTINGS = (
    *("PREFECT_", "MATHMARK_"),
    *("OPENAI_", "AZURE_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "DEEPSEEK_", "OPENROUTER_", "VLLM_"),
)


def pytest_configure(config):
    """No test may reach a developer's own Prefect server, provider account or data."""
    for name in [name for name in os.environ if name.startswith(_OUTSIDE_SETTINGS)]:
        del os.environ[name]
    os.environ["PREFECT_PROFILES_PATH"] = os.devnull
    os.environ["PREFECT_API_SSL_CERT_FILE"] = _one_certificate(config)
    keep_analytics_off()
    gc.set_threshold(200_000, 20, 20)
    # A shell's background job ignores Ctrl-C, and so would the commands to which tests send it.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _one_certificate(config):
    """No test reaches Prefect over TLS, yet each of its clients would take 70 ms to read every authority's."""
    folder = TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    path = Path(folder.name, "one.pem")
    path.write_bytes(re.search(rb"(?s)-----BEGIN.*?END CERTIFICATE-----", Path(certifi.where()).read_bytes())[0])
    return str(path)


def pytest_collection_modifyitems(items):
    """The longest tests start first, so that no core is left waiting for one at the end."""
    items.sort(key=lambda item: item.path.parent.name != "unattended")


def pytest_collection_finish():
    """What the imports made stays alive, so no collection of garbage need look through it again."""
    gc.freeze()


def pytest_sessionfinish():
    """Pytest ends with five full collections, which take seconds among the libraries' objects."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def databases(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mathmark.warehouse.catalog.build_views", CopiedViews(tmp_path_factory.mktemp("views")))
        patch.setattr("duckdb.connect", kept := KeptOpen())
        yield kept


@pytest.fixture(autouse=True)
def no_database_left_open(databases):
    yield
    databases.close()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty home, and a loopback server that stands in for every provider."""
    from support.workspace import Workspace

    with Workspace(tmp_path, monkeypatch) as workspace:
        yield workspace
