"""Drive the whole product against a loopback server."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from click.testing import CliRunner

import mathmark
from mathmark.cli.app import cli
from mathmark.flows.hosting.session import prefect_session
from mathmark.schemas.vocabulary import DIMENSIONS
from support.forks import Fork
from support.loopback import Loopback

REPOSITORY = Path(__file__).parents[2]
COMMAND = [sys.executable, "-c", "from mathmark.cli import main; main()"]
MODEL = "openai/gpt-6-luna"

# What an undisturbed run and a resumed one must share: everything but run ids, times and the server's port.
_COMPARED = {
    "results": "run_id, latency_s",
    "leaderboard": "run_id",
    "problems": "run_id",
    "responses": "run_id, latency_s, created_at",
    "verdicts": "run_id",
    "step_checks": "run_id",
    "step_findings": "run_id",
    "judgements": "run_id, judge_version",
    "answer_groups": "run_id",
}


def number_in(request):
    return int(re.findall(r"Double (\d+)", "\n".join(each["content"] for each in request.messages))[-1])


def doubler(request):
    """Wrong for multiples of four, so right on three problems in four. Multiples of five show false working."""
    if request.wants_json:
        return judgement(request)
    number = number_in(request)
    answer = 2 * number + (number % 4 == 0)
    aside = "First, 7 + 8 = 16.\n\n" if number % 5 == 0 else ""
    return f"{aside}We take twice {number}.\n\nThe answer is \\boxed{{{answer}}}."


def material_of(request):
    return json.loads(next(each["content"] for each in request.messages if each["role"] == "user"))


def judgement(request, mark=5, wrong_step=0, **changes):
    material = material_of(request)
    steps = [
        {"comment": "Read.", "verdict": "wrong" if step["number"] == wrong_step else "right"}
        for step in material["steps"]
    ]
    rubric = {"rubric_marks": material["marks_available"]} if "marks_available" in material else {}
    fields = {"steps": steps, "first_wrong_step": wrong_step, **dict.fromkeys(DIMENSIONS, mark), **rubric}
    return json.dumps(fields | {"error_types": ["broken_logic"] * bool(wrong_step), "comment": "Seen."} | changes)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return found


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def prefect_api():
    """The variables that lead another process to this one's Prefect server."""
    with prefect_session():
        from prefect.settings import get_current_settings

        api = get_current_settings().api
        return {"PREFECT_API_URL": api.url, "PREFECT_API_AUTH_STRING": api.auth_string.get_secret_value()}


class Workspace:
    def __init__(self, folder, monkeypatch):
        self.folder, self.home = folder, folder / "home"
        self.server = Loopback(doubler)
        self._monkeypatch = monkeypatch
        self._processes = []

    def __enter__(self):
        # Prefect's first import replaces the root log handlers, which would drop caplog's in mid-test.
        from prefect import flow  # noqa: F401

        self.server.__enter__()
        self._monkeypatch.chdir(self.folder)
        for name, value in {
            "MATHMARK_HOME": str(self.home),
            "XDG_STATE_HOME": str(self.folder / "state"),
            "OPENAI_API_KEY": "sk-never-to-be-stored",
            "GEMINI_API_KEY": "sk-never-to-be-stored",
            "OPENAI_BASE_URL": self.server.openai_url,
            "GOOGLE_GEMINI_BASE_URL": self.server.gemini_url,
        }.items():
            self._monkeypatch.setenv(name, value)
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.communicate()
        self.server.__exit__()

    def write(self, name, content):
        """Text as it is, or rows as JSONL."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content))
        return str(path)

    def bank(self, count=8, name="doubles.jsonl", first=1):
        return self.write(
            name, ({"question": f"Double {n}.", "answer": str(2 * n)} for n in range(first, first + count))
        )

    def evaluate(self, count=8, **options):
        return mathmark.evaluate(**{"model": MODEL, "dataset": options.get("dataset") or self.bank(count)} | options)

    def cli(self, *arguments, code=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, code=0):
        return json.loads(self.cli(*arguments, "--json", code=code).stdout)

    def spawn(self, *arguments, before="", own_server=False, **environment):
        """The real command, after the Python in `before`. Sharing this process's Prefect API saves seconds."""
        if not own_server:
            environment = prefect_api() | environment
        process = subprocess.Popen(
            [*COMMAND[:2], f"{before}\n{COMMAND[2]}", *map(str, arguments)],
            env=os.environ | environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._processes.append(process)
        return process

    def fork(self, *arguments, before=""):
        """As `spawn`, and seconds sooner: for a test that needs a process, but not one that has imported nothing."""
        outputs = Path(tempfile.mkdtemp(dir=self.folder))
        self._processes.append(Fork(f"{before}\n{COMMAND[2]}", list(map(str, arguments)), prefect_api(), outputs))
        return self._processes[-1]

    def rows(self, sql, *parameters):
        return [tuple(row.values()) for row in mathmark.query(sql, parameters)]

    def value(self, sql, *parameters):
        [(value,)] = self.rows(sql, *parameters)
        return value


def tables(home):
    """Every row of a home's tables, with sums rounded since their order is not fixed."""

    def settled(row):
        return {key: round(value, 12) if isinstance(value, float) else value for key, value in row.items()}

    return {
        table: list(map(settled, mathmark.query(f"SELECT * EXCLUDE ({varying}) FROM {table} ORDER BY ALL", home=home)))
        for table, varying in _COMPARED.items()
    }
