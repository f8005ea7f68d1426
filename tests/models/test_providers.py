import subprocess
import sys
from datetime import date

import pytest

from mathmark.errors import InputError
from mathmark.models.health import check_endpoint
from mathmark.models.providers import check_model, endpoint_of, ignored_settings, missing_key, resolve
from mathmark.models.spec import ModelSpec, Price


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"name": "gpt-4o"}, "PROVIDER/NAME"),
        ({"name": "openai/"}, "PROVIDER/NAME"),
        ({"name": "Qwen/Qwen3-8B"}, "local/Qwen/Qwen3-8B"),
        ({"name": "local/./no/such/folder"}, "neither a folder"),
        ({"base_url": "localhost:8000/v1"}, "must be an address"),
        ({"base_url": "http://localhost:port/v1"}, "must be an address"),
        ({"base_url": "https://me:hidden@host/v1"}, "cannot hold"),
        ({"base_url": "https://host/v1?key=hidden"}, "cannot hold"),
        ({"api_key_env": "sk-hidden"}, "not the key itself"),
        ({"api_key_env": "AIzahidden"}, "not the key itself"),
        ({"extra": {"stream": True}}, "remove 'stream'"),
        ({"extra": {"day": date(2026, 1, 1)}}, "JSON values"),
    ],
)
def test_mistakes_are_named_without_repeating_secrets(chosen, cause):
    with pytest.raises(InputError, match=cause) as raised:
        check_model(ModelSpec(**{"name": "openai/any"} | chosen))
    assert "hidden" not in str(raised.value)


def test_an_address_is_the_same_however_it_is_pasted(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://proxy.test/v1")
    for url in ("http://Host.test/v1/", " http://host.test/v1/chat/completions"):
        assert endpoint_of(ModelSpec(name="OpenAI/any", base_url=url)) == "http://host.test/v1"
    assert endpoint_of(ModelSpec(name="openai/any")) == "https://proxy.test/v1"
    assert endpoint_of(ModelSpec(name="deepseek/any")) == "https://api.deepseek.com"


def test_keys(monkeypatch):
    gemini = ModelSpec(name="gemini/any")
    assert "GOOGLE_API_KEY or GEMINI_API_KEY" in missing_key(gemini)
    assert "MY_KEY" in missing_key(ModelSpec(name="vllm/any", api_key_env="MY_KEY"))
    assert missing_key(ModelSpec(name="ollama/any")) is None
    assert missing_key(ModelSpec(name="openai/any", base_url="http://host.test/v1")) is None
    monkeypatch.setenv("GEMINI_API_KEY", "“quoted”")
    assert "Copy it again" in missing_key(gemini)
    monkeypatch.setenv("GOOGLE_API_KEY", "wins")
    assert (missing_key(gemini), resolve(gemini).api_key()) == (None, "wins")


@pytest.mark.parametrize(
    ("name", "effort", "warned"),
    [
        ("deepseek/any", None, True),
        ("deepseek/any", "none", False),
        ("openai/gpt-6-luna", None, True),
        ("openai/gpt-6-luna", "none", False),
        ("openai/gpt-4o", None, False),
        ("gemini/gemini-4-hydrogen", None, True),
    ],
)
def test_where_temperature_is_known_not_to_count(name, effort, warned):
    spec = ModelSpec(name=name, temperature=0, reasoning_effort=effort)
    assert bool(ignored_settings(resolve(spec))) is warned


@pytest.mark.parametrize(("name", "counted"), [("openai/a", 900), ("gemini/a", 10), ("vllm/a", 30)])
def test_what_counts_against_a_token_limit(name, counted):
    assert resolve(ModelSpec(name=name, max_tokens=900)).counted_tokens(10, 20) == counted


def test_checking_a_model_imports_no_sdk():
    script = (
        "import sys; from mathmark.models import providers, spec\n"
        "providers.check_model(spec.ModelSpec(name='openai/gpt-4o'), batch=True)\n"
        "from mathmark.models.costs.prices import require_price\n"
        "require_price(spec.ModelSpec(name='openai/gpt-4o'))\n"
        "sys.exit(bool({'openai', 'google.genai', 'aiohttp'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_doctor_checks_key_and_listing_without_a_request(server, model, name):
    server.models = {"any": None}
    assert check_endpoint(model(name))[0]
    well, message = check_endpoint(model(name + "y"))
    assert not well
    assert "nearest names there: any" in message
    server.key = "another"
    well, message = check_endpoint(model(name))
    assert not well
    assert "No key was sent" in message
    assert not server.requests


@pytest.mark.parametrize(("day", "well"), [("2020-01-14", False), ("2999-01-14", True)])
def test_doctor_reads_shutdown_dates(server, model, day, well):
    server.models = {"any": day}
    verdict, message = check_endpoint(model())
    assert verdict is well
    assert day in message


@pytest.mark.parametrize(
    ("day", "lifecycle", "well"), [("2020-01-14", "deprecated", True), (None, "retired", False), (None, "active", True)]
)
def test_only_its_lifecycle_retires_a_claude(server, model, day, lifecycle, well):
    server.models, server.lifecycle = {"any": day}, lifecycle
    assert check_endpoint(model("anthropic/any"))[0] is well


def test_doctor_names_a_missing_key_a_wrong_path_and_a_dead_server(server, model, name):
    assert "MY_KEY" in check_endpoint(model(name, api_key_env="MY_KEY"))[1]
    assert "lists no models" in check_endpoint(model(name, base_url=server.url))[1]
    server.__exit__()
    assert "a server is at" in check_endpoint(model(name))[1]


@pytest.mark.parametrize("price", ["0,10", " 0 , 10 ", (0, 10), [0, 10], {"input": 0, "output": 10}])
def test_a_price_may_be_written_as_on_the_command_line(price):
    assert ModelSpec(name="vllm/a", price=price).price == Price(input=0, output=10)


@pytest.mark.parametrize("price", ["10", "1,2,3", "a,b", "-1,2", "nan,1", 10])
def test_anything_else_is_no_price(price):
    with pytest.raises(ValueError, match="price"):
        ModelSpec(name="vllm/a", price=price)
