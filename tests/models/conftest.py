import os

import pytest

from mathmark.models.costs.ledger import Ledger
from mathmark.models.gateway import Gateway
from mathmark.models.pacing import breaker
from mathmark.models.spec import ModelSpec
from support.loopback import Loopback

PROVIDER_VARIABLES = ("OPENAI_", "GOOGLE_", "GEMINI_", "DEEPSEEK_", "OPENROUTER_", "VLLM_", "ANTHROPIC_", "AZURE_")


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_credential_lookup(monkeypatch):
    """Google's would read the user's own files, and then call a metadata server."""
    monkeypatch.setattr("google.auth.default", lambda **_: pytest.fail("credentials were looked for"))


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(breaker, "FIRST_BACKOFF_S", 0.002)


@pytest.fixture
def server():
    with Loopback(answer=lambda request: f"Re: {request.prompt}") as running:
        yield running


@pytest.fixture
def model(server):
    """Makes the settings of a model that the loopback server answers for."""

    def make(name="openai/any", **settings):
        return ModelSpec(name=name, **{"base_url": server.url_for(name)} | settings)

    return make


@pytest.fixture(params=["openai/any", "gemini/any", "anthropic/any"])
def name(request):
    """A model behind each SDK."""
    return request.param


@pytest.fixture
def cache_path(tmp_path):
    return tmp_path / "home" / "replies.sqlite"


@pytest.fixture
def ask(cache_path, tmp_path):
    """Asks through a new gateway each time, as a new command would."""

    def through_gateway(calls, run_id="first", **options):
        with Gateway(cache_path, run_id=run_id, ledger=Ledger(tmp_path / f"{run_id}.json"), **options) as gateway:
            return gateway.ask(calls)

    return through_gateway
