"""The probe is lent to the project's own interpreter, which may be older than ours."""

import os
import subprocess
from pathlib import Path

import pytest
from audit_support import NO_SETTINGS, Audited

FILES = {
    "fees.py": "RATE = 2\n\ndef fee(days):\n    return days * RATE\n",
    "test_fees.py": """
        import sys, time, unittest, fees

        class Fees(unittest.TestCase):
            def test_fee(self):
                time.sleep(0.05)
                self.assertEqual((fees.fee(3), sys.version_info[:2]), (6, (3, 11)))

            def test_each(self):
                for days in []:
                    self.assertEqual(fees.fee(days), 0)
    """,
}


@pytest.fixture
def oldest_python():
    """A version manager may have put one on the path that does not start."""
    for python in filter(Path.exists, (Path(folder, "python3.11") for folder in os.get_exec_path())):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return python
    return (pytest.fail if os.environ.get("CI") else pytest.skip)("python3.11 is not installed")


def test_a_suite_on_the_oldest_python_is_recorded_and_mutated(project, oldest_python):
    audited = Audited(project.write(NO_SETTINGS | FILES), "--mutate", "fees.py", "--python", oldest_python)
    assert set(audited.outcomes.values()) == {"passed"}
    assert audited.rules("test_each") == {"assertion-never-ran"}
    assert {mutant["status"] for mutant in audited.report["mutation"]["mutants"]} == {"killed"}
    assert audited.report["mutation"]["notes"] == []
