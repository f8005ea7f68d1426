import subprocess
import sys

import psutil
import pytest

from support.workspace import is_running, wait_until

_PARENT = """
import sys
from mathmark.processes import child_process

with child_process(["sh", "-c", "sleep 600 & echo started; wait"]):
    sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [False, True])
def test_a_command_and_its_children_end_with_their_parent(killed):
    with subprocess.Popen([sys.executable, "-c", _PARENT], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"started\n"
        family = psutil.Process(parent.pid).children(recursive=True)
        commands = [each for each in family if "trap" not in each.cmdline()[-1]]
        parent.kill() if killed else parent.stdin.close()
    assert len(commands) == 2 and wait_until(lambda: not any(map(is_running, commands)), 20)
