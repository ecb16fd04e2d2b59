"""A lazily imported module runs in the first test that uses it, and belongs to every test that does."""

import pytest

FILES = {
    ".gitignore": "__pycache__/\n",
    "rates.py": "RATE = 2\n",
    "plugins.py": "import registry\nregistry.NAMES.append('csv')\n",
    "registry.py": "NAMES = []\n",
    "app.py": "import plugins, registry\n\ndef names():\n    return registry.NAMES\n",
    "test_first.py": "lazy import rates\n\ndef test_loads():\n    assert rates.RATE\n",
    "test_second.py": "lazy from rates import RATE\n\ndef test_rate():\n    assert RATE == 2\n",
    "test_third.py": "import app\n\ndef test_names():\n    assert app.names() == ['csv']\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "failing"),
    [
        ("rates.py", "2", "3", "test_second.py::test_rate"),
        ("app.py", "import plugins", "lazy import plugins", "test_third.py::test_names"),
    ],
)
def test_a_change_that_a_lazy_import_carries_fails_the_selected_run(project, path, old, new, failing):
    assert project.write(FILES).commit().run("--assertiva").status == 0
    result = project.write({path: FILES[path].replace(old, new)}).run("--assertiva-changed-since=HEAD")
    assert result.outcomes[failing] == "failed"
