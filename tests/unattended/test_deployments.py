"""The deployments of prefect.yaml and the walk-through that serves them, against a real Prefect server and worker."""

import re
import socket
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from uuid import UUID

import httpx2
import psutil
import pytest
import yaml

from mathmark.datasets.fresh import generate
from mathmark.flows.hosting.nightly import Nightly
from mathmark.flows.hosting.passwords import password_for
from mathmark.flows.hosting.session import prefect_session, talking_to
from support.loopback import Status
from support.walkthrough import walkthrough
from support.workspace import MODEL, REPOSITORY, doubler, is_running, prefect_api, wait_until

POLICY = "vllm/policy"
ANSWERS = {row["problem"]: row["answer"] for row in generate(100)}


def policy(right):
    """Right on the first `right` problems of the page's hundred."""
    known = dict(list(ANSWERS.items())[:right])
    return lambda request: rf"\boxed{{{next((known[each] for each in known if each in request.prompt), 'z')}}}"


class Prefect:
    def __init__(self, url, serve):
        self.url, self._serve, self._said = url, serve, []
        self.password = poll(lambda: password_for(url))
        self._client = httpx2.Client(base_url=url, auth=tuple(self.password.split(":")), timeout=60, trust_env=False)
        threading.Thread(target=self._said.extend, args=[serve.stderr], daemon=True).start()

    def said_by(self, text):
        """All that `serve` has printed, once that includes the text."""
        poll(lambda: text in "".join(self._said) or self._serve.poll() is not None)
        return "".join(self._said)

    def send(self, method, path, **body):
        """While its database is locked the server answers 503, and Prefect's own client asks again too."""

        def answered():
            response = self._client.request(method, path, json=body)
            return response.status_code != 503 and response

        return poll(answered).raise_for_status()

    def post(self, path, **body):
        return self.send("POST", path, **body).json()

    def flow_runs(self, deployment, **conditions):
        wanted = {"deployments": {"name": {"any_": [deployment]}}, "flow_runs": conditions}
        return self.post("flow_runs/filter", **wanted, sort="EXPECTED_START_TIME_ASC")

    def start(self, deployment, **parameters):
        [found] = self.post("deployments/filter", deployments={"name": {"any_": [deployment]}})
        return self.post(f"deployments/{found['id']}/create_flow_run", parameters=parameters)["id"]

    def events(self, name, count):
        def all_of_them():
            found = self.post("events/filter", filter={"event": {"name": [f"mathmark.accuracy.{name}"]}})["events"]
            return len(found) >= count and found

        return [event["payload"] for event in sorted(poll(all_of_them), key=lambda event: event["occurred"])]

    def pause_the_worker(self):
        self.send("PATCH", "work_pools/mathmark", is_paused=True)

    def execute(self, flow_run):
        """What the Retry button and then a worker's process do, without the seconds that a new process takes."""
        from prefect.flow_engine import load_flow_and_flow_run, run_flow

        for state in ({"type": "SCHEDULED", "name": "AwaitingRetry"}, {"type": "PENDING"}):
            assert self.post(f"flow_runs/{flow_run}/set_state", state=state, force=True)["status"] == "ACCEPT"
        run, flow = load_flow_and_flow_run(UUID(flow_run))
        return run_flow(flow, flow_run=run, return_type="state").type.value


def poll(condition):
    return wait_until(lambda: condition() or time.sleep(0.3), 300)


@contextmanager
def serving(workspace, arguments):
    from prefect.events.worker import EventsWorker

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    prompt = {"PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": "1", "PREFECT_SERVER_UI_ENABLED": "false"}
    serve = workspace.spawn("serve", *arguments, "--port", port, own_server=True, **prompt)
    prefect = Prefect(f"http://127.0.0.1:{port}/api", serve)
    # A process sends its events to whichever server it had when the first was emitted.
    EventsWorker.drain_all(at_exit=False)
    try:
        with talking_to(prefect.url, prefect.password):
            yield prefect
    finally:
        EventsWorker.drain_all(at_exit=False)
        children = psutil.Process(serve.pid).children(recursive=True)
        command_lines = [" ".join(each.cmdline()) for each in children if is_running(each)]
        serve.kill()
    assert len(command_lines) >= 2 and not any(prefect.password in each for each in command_lines)
    wait_until(lambda: not any(map(is_running, children)), 30)


def test_the_nightly_gate_and_each_deployment(workspace):
    with walkthrough(workspace, "training") as page:
        workspace.server.answer = policy(75)
        page.run("run")
        page.run("compare")
        workspace.server.answer = policy(76)
        page.run("run")
        assert "The gate is passed" in page.run("compare")
        workspace.server.answer = policy(45)
        with serving(workspace, page.take("serve")) as prefect:
            the_worker_runs_the_gate(prefect)
            prefect.pause_the_worker()
            only_the_user_gets_in(workspace, prefect)
            a_night_is_retried(workspace, prefect)
            a_run_is_asked_for_and_its_drift_is_watched(workspace, prefect)
            an_arrival_starts_a_run(workspace, prefect)


def the_worker_runs_the_gate(prefect):
    assert "nightly: 30 3 * * * UTC" in prefect.said_by("In another terminal")
    assert "UTC nightly: Failed" in prefect.said_by("UTC nightly: ")
    assert "  Accuracy fell by more than 2 points" in prefect.said_by("below the floor of 50.0%")
    assert prefect.flow_runs("nightly")[0]["state_type"] == "FAILED"
    [drop] = prefect.events("dropped", 1)
    assert (drop["model"], drop["difference"]) == (POLICY, -0.3)
    assert "45.0%" in prefect.events("below-floor", 1)[0]["sentence"]


def only_the_user_gets_in(workspace, prefect):
    assert_guarded(prefect.url, prefect.password)
    [file] = workspace.folder.glob("state/mathmark/*/password")
    said = prefect.said_by("In a browser")
    assert str(file) in said and prefect.password not in said
    assert not any(each.stat().st_mode & 0o077 for each in (file.parent, *file.parent.iterdir()))


def assert_guarded(url, password):
    def status(auth=tuple(password.split(":")), **headers):  # noqa: B008
        return httpx2.post(f"{url}/flows/count", auth=auth, headers=headers, trust_env=False, timeout=60).status_code

    assert [status(None), status(("mathmark", "guess"))] == [401, 401]
    assert [status(Origin="https://example.com"), status(Origin="http://127.0.0.1:1")] == [403, 403]
    assert status(Host="example.com") == 403
    poll(lambda: status(Origin=url.removesuffix("/api")) == 200)


def test_a_runs_private_server_is_guarded_too(workspace):
    url, password = prefect_api().values()
    assert_guarded(url, password)
    with talking_to(url, None):
        assert "PREFECT_API_AUTH_STRING" in workspace.cli("notify", "--model", MODEL, code=2).stderr


def test_a_stale_address_is_traced_to_where_it_is_set(workspace, monkeypatch):
    from prefect.context import use_profile
    from prefect.settings import Profile

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/api"
        with use_profile(Profile(name="old", settings={"PREFECT_API_URL": url, "PREFECT_CLIENT_MAX_RETRIES": 0})):
            said = workspace.cli("notify", "--model", MODEL, code=1).stderr
            assert "profile 'old': prefect config unset PREFECT_API_URL" in said
            monkeypatch.setenv("PREFECT_API_URL", url)
            assert "without one, unset PREFECT_API_URL" in workspace.cli("notify", "--model", MODEL, code=1).stderr


def test_a_night_is_compared_with_the_last_that_passed(workspace):
    from mathmark.flows.deployments import watch_drift

    def night(right):
        workspace.server.answer = policy(right)
        with prefect_session():
            return watch_drift("nightly.toml", enforce=True, return_state=True)

    workspace.write("nightly.toml", f"models = ['{MODEL}']\ndatasets = ['fresh']\nlimit = 100\n")
    nights = [night(100), night(25), night(25)]
    assert [each.name for each in nights] == ["Completed", "Failed", "Failed"]
    workspace.cli(*nights[-1].message.rpartition(": mathmark ")[2].split())
    assert night(25).is_completed()


def a_night_is_retried(workspace, prefect):
    """It reuses no earlier reply, the provider fails half way, and the retry asks only for the rest."""
    server, well = workspace.server, policy(75)
    tonight = poll(lambda: prefect.flow_runs("nightly", state={"type": {"any_": ["SCHEDULED"]}}))[0]
    assert datetime.fromisoformat(tonight["expected_start_time"]) - datetime.now(UTC) < timedelta(days=1)
    server.answer = lambda request: well(request) if server.statuses[200] < 350 else Status(401)
    assert prefect.execute(tonight["id"]) == "FAILED"
    records_show_the_stages(prefect, tonight["id"])
    server.answer = well
    assert prefect.execute(tonight["id"]) == "COMPLETED"
    assert server.statuses[200] == 400
    nights = workspace.rows("SELECT accuracy, call_failed FROM leaderboard ORDER BY run_id")
    assert nights == [(0.75, 0), (0.76, 0), (0.45, 0), (0.75, 0)]


def records_show_the_stages(prefect, flow_run):
    def stages():
        found = prefect.post("task_runs/filter", flow_runs={"id": {"any_": [flow_run]}})
        return all(each["end_time"] for each in found) and "aggregate" in str(found) and found

    tasks = {each["id"]: each | {"stage": re.match(r"\w+", each["name"])[0]} for each in poll(stages)}
    assert {each["stage"] for each in tasks.values() if each["state_type"] != "COMPLETED"} == {"invoke"}
    inputs = [(name, given, each) for each in tasks.values() for name, given in each["task_inputs"].items()]
    assert "__parents__" not in {name for name, _, _ in inputs}
    assert {(tasks[before["id"]]["stage"], each["stage"]) for _, given, each in inputs for before in given} >= {
        *[("ingest", "prepare"), ("prepare", "invoke"), ("invoke", "score"), ("invoke", "check_steps")],
        *[("score", "aggregate"), ("check_steps", "aggregate")],
    }
    for text in ("HTTP 401", f"asking {POLICY} "):
        poll(lambda: text in str(prefect.post("logs/filter", logs={"flow_run_id": {"any_": [flow_run]}})))  # noqa: B023


def a_run_is_asked_for_and_its_drift_is_watched(workspace, prefect):
    workspace.server.answer = doubler
    workspace.write("doubles.toml", f"models = ['openai/replaced']\ndatasets = ['{workspace.bank(12)}']\n")
    by_hand = prefect.start("by-hand", experiment="doubles.toml", models=[MODEL], samples=1)
    assert prefect.execute(by_hand) == "COMPLETED"
    artifacts = prefect.post("artifacts/filter", flow_runs={"id": {"any_": [by_hand]}})
    published = {artifact["key"]: artifact["data"] for artifact in artifacts}
    assert published["progress"] == 100 and '"accuracy": 0.75' in published["leaderboard"]

    # With no gate, a drop from the last run of that name is announced and fails nothing.
    workspace.server.answer = lambda request: r"\boxed{0}"
    workspace.write("doubles.toml", f"models = ['{MODEL}']\ndatasets = ['doubles.jsonl']\n")
    ungated = prefect.start("nightly", experiment="doubles.toml", baseline=None, floors=None, enforce=False)
    assert prefect.execute(ungated) == "COMPLETED"
    _, drop = prefect.events("dropped", 2)
    assert (drop["model"], drop["difference"]) == (MODEL, -0.75)


def an_arrival_starts_a_run(workspace, prefect):
    workspace.server.answer = doubler
    model = "gemini/gemini-4-hydrogen"
    # The address is all that it needs.
    arrival = ["--model", model, "--dataset", workspace.bank(4, "new.jsonl")]
    assert workspace.spawn("notify", *arrival, own_server=True, PREFECT_API_URL=prefect.url).wait(180) == 0
    [triggered] = poll(lambda: prefect.flow_runs("on-arrival"))
    assert prefect.execute(triggered["id"]) == "COMPLETED"
    assert workspace.rows("SELECT model, problems FROM leaderboard WHERE dataset = 'new'") == [(model, 4)]


def test_an_experiment_takes_the_place_of_the_repositorys_examples(tmp_path):
    expected = yaml.safe_load((REPOSITORY / "prefect.yaml").read_text())
    for parameters in (each["parameters"] for each in expected["deployments"] if "parameters" in each):
        assert (REPOSITORY / parameters["experiment"]).is_file()
        parameters["experiment"] = str(tmp_path / "mine.toml")
    assert yaml.safe_load(Nightly(tmp_path / "mine.toml").prefect_file()) == expected


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["absent.toml"], "Cannot read absent.toml"),
        (["keyless.toml"], "DEEPSEEK_API_KEY"),
        (["mine.toml", "--cron", "nightly"], "minute, hour"),
        (["mine.toml", "--timezone", "Paris"], "Europe/Paris"),
        (["mine.toml", "--baseline", "absent.json"], "--save-baseline"),
        (["mine.toml", "--floor", "gsm8k=0.5"], "It has: fresh, average"),
        (["prefect.yaml", "--threshold", "0"], "its own schedule"),
    ],
)
def test_a_mistake_is_found_before_anything_starts(workspace, arguments, remedy):
    workspace.write("mine.toml", f"models = ['{MODEL}']\ndatasets = ['fresh']\n")
    workspace.write("keyless.toml", "models = ['deepseek/deepseek-flash']\ndatasets = ['fresh']\n")
    workspace.write("prefect.yaml", "")
    assert remedy in workspace.cli("serve", *arguments, code=2).stderr
    assert not workspace.home.exists()
