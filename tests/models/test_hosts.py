"""Where a model is served: Azure, Vertex AI, replicas, Ollama and llama.cpp."""

import pytest
from google.auth.exceptions import DefaultCredentialsError
from google.oauth2.credentials import Credentials

from mathmark.errors import InputError
from mathmark.models.health import check_endpoint
from mathmark.models.providers import check_model, endpoint_of, missing_key, resolve
from mathmark.models.records import Image, Message, ModelCall
from mathmark.models.spec import ModelSpec
from support.loopback import NO_SUCH_MODEL, Hang, Loopback, Says, Status
from support.loopback_calls import outcomes, question, questions


@pytest.mark.parametrize(
    ("settings", "key", "path", "header"),
    [
        ({}, "test-key", "/openai/v1/responses", "authorization"),
        ({"api": "chat"}, "test-key", "/openai/v1/chat/completions", "authorization"),
        ({"api_version": "2025-04-01"}, "test-key", "/openai/deployments/maths/chat/completions", "api-key"),
        ({"api_version": "2025-04-01", "api": "responses"}, "eyJtest", "/openai/responses", "authorization"),
    ],
)
def test_an_azure_deployment(server, ask, monkeypatch, caplog, settings, key, path, header):
    for name, value in {"OPENAI_API_KEY": "not-azures", "OPENAI_ORG_ID": "ours", "AZURE_OPENAI_API_KEY": key}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", f"{server.url}/openai/v1/")
    (reply,) = ask([question(ModelSpec(name="openai/gpt-6-luna", deployment="maths", max_tokens=99, **settings))])
    (request,) = server.requests
    assert (request.path, request.model, request.key) == (path, "maths", key)
    assert request.headers.keys() & {"authorization", "api-key", "openai-organization"} == {header}
    assert request.query.get("api-version") == settings.get("api_version")
    assert "max_tokens" not in request.body
    assert reply.cost_usd > 0
    assert not caplog.text


def test_azure_needs_its_own_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-azures")
    assert "AZURE_OPENAI_API_KEY" in missing_key(
        ModelSpec(name="openai/any", deployment="d", base_url="https://maths.openai.azure.com")
    )


def test_a_name_that_hides_a_reasoning_model_gets_the_cap_that_it_asks_for(server, model, ask):
    refusal = Status(400, message="'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    server.answer = lambda request: refusal if "max_tokens" in request.body else "42"
    assert outcomes(ask(questions(model("openai/maths", max_tokens=9, concurrency=1), 3))) == {"ok": 3}
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [None, 9, 9, 9]


@pytest.mark.parametrize(("key", "header"), [("ya29.test", "authorization"), ("AIzaTest", "x-goog-api-key")])
def test_gemini_on_vertex_with_a_given_credential(server, model, ask, monkeypatch, key, header):
    monkeypatch.setenv("VERTEX_TOKEN", key)
    monkeypatch.setenv("GEMINI_API_KEY", "for-the-developer-api")
    spec = model("gemini/gemini-4-hydrogen", project="maths", location="europe-west4", api_key_env="VERTEX_TOKEN")
    (reply,) = ask([question(spec)])
    (request,) = server.requests
    assert "/v1beta1/projects/maths/locations/europe-west4/publishers/google/models/gemini-4-hydrogen:" in request.path
    assert (request.key, request.headers.keys() & {"authorization", "x-goog-api-key"}) == (key, {header})
    assert reply.cost_usd > 0


def test_gemini_on_vertex_with_default_credentials_or_none(server, model, ask, monkeypatch):
    def none(**_):
        raise DefaultCredentialsError("Your default credentials were not found.")

    monkeypatch.setenv("GEMINI_API_KEY", "for-the-developer-api")
    monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", server.gemini_url)
    monkeypatch.setattr("google.auth.default", none)
    (failure,) = ask([question(model("gemini/any", project="maths"))])
    assert (failure.kind, "gcloud auth application-default login" in failure.message) == ("auth", True)
    monkeypatch.setattr("google.auth.default", lambda **_: (Credentials("ya29.test"), "maths"))
    ask([question(model("gemini/any", project="maths"))])
    assert [request.key for request in server.requests] == ["ya29.test"]


def test_vertex_addresses_and_batches():
    specs = [ModelSpec(name="gemini/any", project="maths", location=place) for place in (None, "eu", "us-east5")]
    hosts = [endpoint_of(spec).removeprefix("https://").removesuffix(".googleapis.com") for spec in specs]
    assert hosts == ["aiplatform", "aiplatform.eu.rep", "us-east5-aiplatform"]
    with pytest.raises(InputError, match="Vertex"):
        check_model(specs[0], batch=True)


@pytest.fixture
def second():
    with Loopback() as running:
        yield running


def replicated(*servers, **settings):
    return ModelSpec(name="vllm/any", base_url=[server.openai_url for server in servers], **settings)


def test_replicas_share_the_load_and_the_cache(server, second, ask):
    ask(questions(replicated(second, revision="a"), 4))
    assert outcomes(ask(questions(replicated(server, second, revision="a", concurrency=1), 24))) == {"ok": 24}
    assert (len(server.requests), len(second.requests)) == (10, 14)
    assert all(reply.cached for reply in ask(questions(replicated(second, server, revision="a"), 24), "again"))
    assert resolve(replicated(server, second)).concurrency == 32


@pytest.mark.parametrize("trouble", [None, Status(503), NO_SUCH_MODEL])
def test_a_dead_replica_is_passed_over_without_a_retry(server, second, ask, caplog, trouble):
    server.answer = lambda request: trouble
    if trouble is None:
        server.__exit__()
    assert outcomes(ask(questions(replicated(server, second, retries=0, concurrency=4), 30))) == {"ok": 30}
    assert len(server.requests) < 15
    assert caplog.text.count(f"{server.openai_url} is passed over") == 1


def test_a_replica_that_hangs_loses_no_call(server, second, ask):
    server.answer = lambda request: Hang()
    assert outcomes(ask(questions(replicated(server, second, timeout=1, concurrency=4), 12))) == {"ok": 12}


def test_a_replica_that_is_back_is_used_again(server, second, ask, monkeypatch):
    monkeypatch.setattr("mathmark.models.apis.replicas.FIRST_REST_S", 0.01)
    server.answer = lambda request: Status(503) if len(server.requests) == 1 else "42"
    second.latency = 0.02
    ask(questions(replicated(server, second, concurrency=1), 12))
    assert server.statuses[200] >= 4


def test_when_every_replica_is_dead_the_calls_fail_and_doctor_names_each(server, second, ask):
    server.models = {"any": None}
    second.__exit__()
    well, message = check_endpoint(replicated(server, second))
    assert (well, f"offered at {server.openai_url}" in message, f"is at {second.openai_url}" in message) == (
        False,
        True,
        True,
    )
    server.__exit__()
    assert outcomes(ask(questions(replicated(server, second, retries=1), 3))) == {"unavailable": 3}


def test_ollama_is_told_to_cut_nothing_and_is_not_crowded(server, model, ask):
    server.latency = 0.02
    extra = {"num_ctx": 8192, "max_tokens": 9, "keep_alive": "1h", "reasoning_effort": "none"}
    assert outcomes(ask(questions(model("ollama/any", extra=extra), 8))) == {"ok": 8}
    sent = server.requests[0].body
    assert (sent["truncate"], sent["shift"], sent["think"], sent["keep_alive"]) == (False, False, False, "1h")
    assert sent["options"] == {"temperature": 1, "top_p": 1, "num_ctx": 8192, "num_predict": 9}
    assert server.most_in_flight <= 2


@pytest.mark.parametrize("api", ["native", "chat"])
def test_an_ollama_that_cuts_and_overruns_all_the_same_is_found_out(server, model, ask, caplog, api):
    server.context = 512
    counts = {"Question 0": (512, 9), "Question 1": (100, 600), "Question 2": (100, 400)}
    server.answer = lambda r: Says(r"\boxed{42}", input_tokens=counts[r.prompt][0], output_tokens=counts[r.prompt][1])
    cut, overrun, whole = ask(questions(model("ollama/any", api=api), 3))
    assert (cut.kind, "cut to the context of 512" in cut.message, "num_ctx" in cut.message) == (
        "context_full",
        True,
        True,
    )
    assert (overrun.finish_reason, overrun.text, overrun.reasoning) == ("length", "", r"\boxed{42}")
    assert (whole.finish_reason, whole.text) == ("stop", r"\boxed{42}")
    assert "give it a longer context" in caplog.text


def test_behind_a_proxy_that_has_only_v1_ollama_is_asked_there_with_care(server, model, ask, caplog):
    server.answer = lambda r: Says("42", input_tokens=4096 if r.prompt == "Question 0" else 9, output_tokens=5000)
    for run in ("first", "second"):
        cut, long = ask(questions(model("ollama/any", revision="a", base_url=server.openai_url), 2), run)
        assert ("cut to 4,096" in cut.message, long.text) == (True, "42")
    assert [request.api for request in server.requests] == ["openai", "openai"]
    assert caplog.text.count("longer than its default context") == 2


def test_ollama_is_not_left_to_drop_an_image(server, model, ask, tmp_path):
    (tmp_path / "x.png").write_bytes(b"")
    empty = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
    call = ModelCall(
        model("ollama/any"), (Message("user", "x?", images=(Image(empty, "image/png", 1, 1, tmp_path / "x.png"),)),)
    )
    server.capabilities = ["completion"]
    assert "--strip-diagrams" in ask([call])[0].message
    server.capabilities = ["completion", "vision"]
    ask([call])
    assert [request.images for request in server.requests] == [[("image/png", b"")]]


def test_llama_cpp_without_an_alias_is_no_fault(server, model, ask, caplog):
    server.models, server.answer = {"smol.gguf": None}, lambda request: Says("42", model="smol.gguf")
    well, message = check_endpoint(model("vllm/mine"))
    assert (well, "serves smol.gguf" in message) == (True, True)
    assert (ask([question(model("vllm/mine"))])[0].answered_by, caplog.text) == ("smol.gguf", "")
