"""The last line of tools/test.sh."""

import json
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("result", "output", "line", "status"),
    [
        ("OK", "100%: Checks: 7, Failures: 0, Errors: 0", "7 passed, 0 failed, 0 skipped", 0),
        ("FAIL", "57%: Checks: 7, Failures: 2, Errors: 1", "4 passed, 3 failed, 0 skipped", 1),
        ("FAIL", "100%: Checks: 7, Failures: 0, Errors: 0", "7 passed, 1 failed, 0 skipped", 1),
        ("OK", "..s\n2 passed, 1 skipped, 1 warning in 0.5s", "2 passed, 0 failed, 1 skipped", 0),
        ("FAIL", "1 failed, 5 passed, 2 errors in 1.0s", "5 passed, 3 failed, 0 skipped", 1),
        ("TIMEOUT", "", "0 passed, 1 failed, 0 skipped", 1),
        ("SKIP", "no GPU", "0 passed, 0 failed, 1 skipped", 1),
    ],
)
def test_totals(scenes, tmp_path, result, output, line, status):
    log = tmp_path / "log.json"
    log.write_text(json.dumps({"name": "a", "result": result, "stdout": output}))
    script = scenes.parent / "tools/count_tests.py"
    done = subprocess.run([sys.executable, script, log], capture_output=True, text=True)
    assert (done.stdout.splitlines()[-1], done.returncode) == (line, status)
