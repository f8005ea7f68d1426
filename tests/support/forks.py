"""Run the command in a process that is forked with its imports done, which would take most of its time."""

import atexit
import multiprocessing
import os
import sys
from functools import cache
from multiprocessing import forkserver
from unittest.mock import patch


@cache
def _context(**prefect_api):
    """Prefect reads its settings as it is imported."""
    forkserver.set_forkserver_preload(["support.preloaded", __name__])
    with patch.dict(os.environ, prefect_api, PYTHONPATH=os.pathsep.join(filter(None, sys.path))):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Fork:
    """Python `code`, with this process's environment and folder. The methods are those of `subprocess.Popen`."""

    def __init__(self, code, arguments, prefect_api, folder):
        self._outputs = [folder / "stdout", folder / "stderr"]
        for path in self._outputs:
            path.touch()
        environment = os.environ | prefect_api
        context = _context(**prefect_api)
        self._process = context.Process(target=_run, args=[code, arguments, environment, self._outputs])
        self._process.start()

    @property
    def returncode(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, "the process did not end"
        return self.returncode

    def communicate(self, timeout=None):
        self.wait(timeout)
        return tuple(path.read_text() for path in self._outputs)

    def kill(self):
        if self.returncode is None:
            self._process.kill()


def _run(code, arguments, environment, outputs):
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY), number)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["-c", *arguments]
    try:
        exec(code, {"__name__": "__main__"})
    finally:
        atexit._run_exitfuncs()
