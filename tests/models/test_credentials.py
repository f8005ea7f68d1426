"""Where keys and prompts go, through the real SDKs."""

import socket

import pytest

from mathmark.models.apis import connections
from mathmark.models.health import check_endpoint
from mathmark.models.providers import resolve
from mathmark.models.spec import ModelSpec
from support.loopback import Loopback, Status
from support.loopback_calls import in_turn, outcomes, question

SECRETS = """OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN
    GOOGLE_API_KEY GEMINI_API_KEY DEEPSEEK_API_KEY OPENROUTER_API_KEY VLLM_API_KEY AZURE_OPENAI_API_KEY
    AZURE_OPENAI_AD_TOKEN"""
URL_ENVS = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL", "gemini": "GOOGLE_GEMINI_BASE_URL"}


@pytest.fixture(autouse=True)
def full_shell(no_real_keys, monkeypatch):
    for name in SECRETS.split():
        monkeypatch.setenv(name, f"private-{name}")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: private-team")


def test_an_address_from_the_settings_gets_nothing_from_the_shell(server, model, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private-team\nauthorization: Bearer private-proxy")
    specs = [model(f"{name}/any") for name in (*URL_ENVS, "deepseek", "openrouter", "vllm", "ollama")]
    specs += [model(deployment="d", api_version=version) for version in (None, "2025-04-01")]
    specs.append(model("gemini/any", project="maths"))
    assert outcomes(ask([question(spec, str(n)) for n, spec in enumerate(specs)])) == {"ok": 10}
    assert outcomes(ask([question(spec) for spec in specs[:3]], batch=True)) == {"ok": 3}
    for spec in specs:
        check_endpoint(spec)
    assert len(server.all_headers) > 30
    assert "private" not in str(server.all_headers)


def test_a_refusal_says_that_no_key_was_sent_and_naming_it_sends_it_alone(server, model, ask, name):
    variable = resolve(ModelSpec(name=name)).key_envs[0]
    server.key = f"private-{variable}"
    (failure,) = ask([question(model(name))])
    assert (failure.kind, "No key was sent" in failure.message) == ("auth", True)
    assert f"--api-key-env {variable}" in failure.message
    assert outcomes(ask([question(model(name, api_key_env=variable))])) == {"ok": 1}
    assert "private" not in str(server.requests[0].headers).replace(server.key, "")


def test_the_shells_address_gets_its_key_and_headers_also_when_a_stored_run_names_it(
    server, model, ask, name, monkeypatch
):
    provider = name.partition("/")[0]
    monkeypatch.setenv(URL_ENVS[provider], server.url_for(name) + ("/v1/" if provider == "anthropic" else "/"))
    ask([question(ModelSpec(name=name), "new"), question(model(name), "resumed")])
    assert [request.key for request in server.requests] == [f"private-{resolve(ModelSpec(name=name)).key_envs[0]}"] * 2
    assert all(("x-team" in request.headers) is (provider != "gemini") for request in server.requests)
    assert all(("openai-organization" in request.headers) is (provider == "openai") for request in server.requests)


@pytest.mark.parametrize(
    ("settings", "is_sent"),
    [
        ({"base_url": "https://api.openai.com/v1"}, True),
        ({"base_url": "https://eu.api.openai.com/v1"}, True),
        ({"base_url": "https://gateway.test/ours/v1"}, True),
        ({"base_url": "https://gateway.test/theirs/v1"}, False),
        ({"base_url": "http://api.openai.com/v1"}, False),
        ({"base_url": "https://api.openai.com.test/v1"}, False),
        ({"base_url": "https://api.openai.com:8443/v1"}, False),
        ({"base_url": "https://maths.openai.azure.com", "deployment": "d"}, True),
        ({"base_url": "https://maths.openai.azure.com"}, False),
        ({"base_url": "https://gateway.test/ours/v1", "name": "deepseek/any"}, False),
        ({"base_url": "https://api.deepseek.com/beta", "name": "deepseek/any"}, True),
    ],
)
def test_which_addresses_are_the_providers_own(monkeypatch, settings, is_sent):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.test/ours/v1")
    assert bool(resolve(ModelSpec(**{"name": "openai/any"} | settings)).api_key()) is is_sent


def test_each_replica_is_held_to_the_rule():
    target = resolve(ModelSpec(name="vllm/any", base_url=["http://localhost:8000/v1", "http://gpu.test/v1"]))
    assert [replica.api_key() for replica in target.replicas] == ["private-VLLM_API_KEY", None]


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_to_another_origin_is_not_followed(server, model, ask, name, status):
    with Loopback() as other:
        server.answer = lambda request: Status(status, headers={"Location": other.url + request.path})
        (failure,) = ask([question(model(name, api_key_env="OPENAI_API_KEY"))])
    assert f"redirects to {other.url}" in failure.message
    assert (other.all_headers, len(server.requests)) == ([], 1)


def test_a_redirect_within_the_origin_is_followed(server, model, ask, name):
    server.answer = lambda r: Status(307, headers={"Location": r.path}) if len(server.requests) == 1 else "42"
    assert ask([question(model(name, retries=0))])[0].text == "42"


def test_the_shells_proxy_is_used_unless_the_host_is_exempt(server, model, ask, name, monkeypatch):
    with Loopback(in_turn("by proxy")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for exempt, text in (("other.test", "by proxy"), ("127.0.0.1", "Re: 127.0.0.1")):
            monkeypatch.setenv("no_proxy", exempt)
            assert ask([question(model(name), exempt)])[0].text == text


def test_a_socks_proxy_is_not_bypassed_in_silence(server, model, ask, name, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.replace("http", "socks5"))
    monkeypatch.setenv("no_proxy", "other.test")
    assert "add 127.0.0.1 to NO_PROXY" in ask([question(model(name, retries=0))])[0].message
    assert not server.all_headers


def test_every_sdks_connections_are_kept_alive(model, ask, name, monkeypatch):
    kept, make = [], connections._socket

    def watched(address):
        opened = make(address)
        kept.append(bool(opened.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)))
        return opened

    monkeypatch.setattr(connections, "_socket", watched)
    assert (outcomes(ask([question(model(name))])), kept) == ({"ok": 1}, [True])
