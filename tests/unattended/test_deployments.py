"""The repository's prefect.yaml, against a real Prefect server and worker."""

import signal
import socket
import time
from datetime import UTC, datetime, timedelta

import httpx2
import psutil
import pytest

from support.loopback import Status
from support.workspace import MODEL, REPOSITORY, doubler, is_running, wait_until


class Prefect:
    def __init__(self, url):
        self.url = url

    def post(self, path, **body):
        return httpx2.post(f"{self.url}/{path}", json=body, timeout=60).raise_for_status().json()

    def deployment(self, name):
        return next(each["id"] for each in self.post("deployments/filter") if each["name"] == name)

    def flow_runs(self, deployment):
        return self.post(
            "flow_runs/filter", deployments={"name": {"any_": [deployment]}}, sort="EXPECTED_START_TIME_ASC"
        )

    def start(self, deployment, **parameters):
        return self.post(f"deployments/{self.deployment(deployment)}/create_flow_run", parameters=parameters)["id"]

    def schedule_now(self, flow_run):
        """What the Retry button does."""
        state = {"type": "SCHEDULED", "name": "AwaitingRetry"}
        assert self.post(f"flow_runs/{flow_run}/set_state", state=state, force=True)["status"] == "ACCEPT"

    def end_of(self, flow_run):
        def ended():
            [run] = self.post("flow_runs/filter", flow_runs={"id": {"any_": [flow_run]}})
            return run["state_type"] in ("COMPLETED", "FAILED", "CRASHED") and run["state_type"]

        return poll(ended)


def poll(condition):
    return wait_until(lambda: time.sleep(0.5) or condition(), 300)


@pytest.fixture
def prefect(workspace):
    bank = workspace.bank(40)
    for name in ("nightly", "arrival"):
        workspace.write(f"examples/{name}.toml", f"models = ['{MODEL}']\ndatasets = ['{bank}']\n")
    workspace.write("prefect.yaml", (REPOSITORY / "prefect.yaml").read_text())
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    serve = workspace.spawn("serve", "--port", port, own_server=True, PREFECT_WORKER_QUERY_SECONDS="1")
    try:
        said = ""
        while "Serving" not in said:
            said += (line := serve.stderr.readline())
            assert line, said
        yield Prefect(f"http://127.0.0.1:{port}/api")
    finally:
        children = psutil.Process(serve.pid).children(recursive=True)
        serve.send_signal(signal.SIGINT)
        serve.wait(60)
    assert serve.returncode == 0 and wait_until(lambda: not any(map(is_running, children)), 20)


def test_each_deployment(workspace, prefect):
    server = workspace.server

    by_hand = prefect.start("by-hand", experiment="examples/nightly.toml", models=[MODEL], samples=1)
    assert prefect.end_of(by_hand) == "COMPLETED"
    artifacts = prefect.post("artifacts/filter", flow_runs={"id": {"any_": [by_hand]}})
    published = {artifact["key"]: artifact["data"] for artifact in artifacts}
    assert published["progress"] == 100 and '"accuracy": 0.75' in published["leaderboard"]

    # The night's run must not reuse those replies. The model has got worse, and the provider fails half way.
    tonight = poll(lambda: prefect.flow_runs("nightly"))[0]
    assert datetime.fromisoformat(tonight["expected_start_time"]) - datetime.now(UTC) < timedelta(days=1)
    server.answer = lambda request: r"\boxed{0}" if server.statuses[200] < 60 else Status(401)
    prefect.schedule_now(tonight["id"])
    assert prefect.end_of(tonight["id"]) == "FAILED"
    server.answer = lambda request: r"\boxed{0}"
    prefect.schedule_now(tonight["id"])
    assert prefect.end_of(tonight["id"]) == "COMPLETED"
    assert server.statuses[200] == 80
    assert workspace.rows("SELECT accuracy, call_failed FROM leaderboard ORDER BY run_id") == [(0.75, 0), (0, 0)]
    dropped = {"event": {"name": ["mathmark.accuracy.dropped"]}}
    [event] = poll(lambda: prefect.post("events/filter", filter=dropped)["events"])
    assert (event["payload"]["model"], event["payload"]["difference"]) == (MODEL, -0.75)

    server.answer = doubler
    arrival = ["notify", "--model", "gemini/gemini-4-hydrogen", "--dataset", workspace.bank(4, "new.jsonl")]
    assert workspace.spawn(*arrival, own_server=True, PREFECT_API_URL=prefect.url).wait(120) == 0
    [triggered] = poll(lambda: prefect.flow_runs("on-arrival"))
    assert prefect.end_of(triggered["id"]) == "COMPLETED"
    assert workspace.rows("SELECT model, problems FROM leaderboard WHERE dataset = 'new'") == [(arrival[2], 4)]
