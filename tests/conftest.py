import os

import pytest

from mathmark.flows.session import keep_analytics_off

_OUTSIDE_SETTINGS = ("PREFECT_", "OPENAI_", "GEMINI_", "GOOGLE_", "DEEPSEEK_", "OPENROUTER_", "VLLM_", "MATHMARK_")


def pytest_configure(config):
    """No test may reach a developer's own Prefect server, provider account or data."""
    for name in [name for name in os.environ if name.startswith(_OUTSIDE_SETTINGS)]:
        del os.environ[name]
    os.environ["PREFECT_PROFILES_PATH"] = os.devnull
    keep_analytics_off()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty home, and a loopback server that stands in for every provider."""
    from support.workspace import Workspace

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MATHMARK_HOME", str(tmp_path / "home"))
    with Workspace(tmp_path, monkeypatch) as workspace:
        yield workspace
