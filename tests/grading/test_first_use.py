import subprocess
import sys

PROGRAM = r"""
import sys
from mathmark import grade
loaded = set(sys.modules)
assert grade(r"3\sqrt{13}", "987654321").outcome == "wrong"
print(*set(sys.modules) - loaded)
"""


def test_no_import_counts_against_the_first_comparisons_time_limit():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert done.stdout.split() == []
