import threading

import psutil
import pytest

from support.workspace import is_running, tables, wait_until

distributed = pytest.importorskip("distributed")

# Its first call on a worker names that worker's process and waits to be killed.
SCORER = """
import os, pathlib, threading, time
import mathmark

def score(reference, response, question):
    marker = pathlib.Path(__file__).with_name("victim")
    if "Dask" in threading.current_thread().name and not marker.exists():
        marker.with_suffix(".new").write_text(str(os.getpid()))
        marker.with_suffix(".new").rename(marker)
        time.sleep(120)
    return mathmark.grade(reference, response, question)
"""


def test_a_cluster_that_loses_a_worker_gives_the_same_tables_as_local_cores(workspace, monkeypatch):
    rows = [
        {
            "question": f"Double {n // 2}.",
            "reference": n // 2 * 2,
            "response": f"{n} + 1 = {n + n % 3}. So \\boxed{{{n}}}",
        }
        for n in range(1100)
    ]
    scorer = workspace.write("scorer.py", SCORER) + ":score"
    command = ["import", workspace.write("replies.jsonl", rows), "--model", "elsewhere", "--scorer", scorer]
    with monkeypatch.context() as patch:
        patch.setenv("MATHMARK_HOME", str(workspace.folder / "local"))
        assert workspace.json(*command)[0]["accuracy"] == 0.5

    marker, killed = workspace.folder / "victim", []

    def kill_the_busy_worker():
        wait_until(marker.exists)
        worker = psutil.Process(int(marker.read_text()))
        assert worker in psutil.Process().children(recursive=True)
        worker.kill()
        killed.append(worker)

    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        threading.Thread(target=kill_the_busy_worker, daemon=True).start()
        workspace.cli(*command, "--scheduler", cluster.scheduler_address)
    assert killed and not is_running(killed[0])
    assert tables(workspace.home) == tables(workspace.folder / "local")
