"""Small repositories, reviewed in this process."""

import textwrap

from pytest_assertiva.checks.static import survey
from pytest_assertiva.delivery.review import review_delivery
from pytest_assertiva.settings import Settings
from pytest_assertiva.workspace.copies import project_files

CI = ".github/workflows/ci.yml"
SUITE = {
    "shop/__init__.py": "",
    "shop/cart.py": "",
    "tests/unit/test_cart.py": """
        import pytest

        def test_total(): ...

        @pytest.mark.slow
        def test_bulk(): ...

        class TestCoupons:
            def test_expired(self): ...
    """,
    "tests/integration/test_db.py": """
        import pytest

        pytestmark = pytest.mark.db

        def test_save(): ...
    """,
}


def workflow(*scripts, job="", top="on: push"):
    """One job, in which the first script starts on line 7 if `job` and `top` take a line at most."""
    steps = "".join("      - run: |\n" + textwrap.indent(script, " " * 10) + "\n" for script in scripts)
    return f"{top}\njobs:\n  test:\n    {job}\n    steps:\n{steps}      - uses: actions/checkout@v4\n"


class Reviewed:
    def __init__(self, project, files):
        root = project.write(files).root
        paths = sorted(project_files(root))
        self.review = review_delivery(root, paths, survey(root, paths, Settings()).tests)
        self.inventory = self.review.inventory

    def found(self, rule):
        return [finding for finding in self.review.findings if finding.rule == rule]

    def places(self, rule):
        return [f"{finding.path}:{finding.line}" for finding in self.found(rule)]

    def statuses(self, tool):
        return {gate.command.status for gate in self.inventory.in_ci if gate.command.tool == tool}

    def commands(self, kind):
        return sorted({gate.command.text for gate in self.inventory.in_ci if gate.command.kind == kind})

    def job(self, name):
        [job] = [job for pipeline in self.inventory.pipelines for job in pipeline.jobs if job.name == name]
        return job

    @property
    def unselected(self):
        return sorted(test.id.rpartition("::")[2] for test in self.review.unselected)
