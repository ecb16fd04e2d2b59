"""Which tests a mutant that runs at import is tried with, and in what order."""

import pytest
from mutation_kit import SLOW_TEST, verdict

from pytest_assertiva.mutation.targets import is_ignored

RULES = """
    class Rule:
        error = None

        def __repr__(self):
            return f"<{self.error}>"

    class Short(Rule):
        message = "Far too long"

        def __init__(self):
            self.error = self.message

        def check(self):
            return self.error

    class Even(Rule):
        def __init__(self):
            self.error = "Odd"

        def check(self):
            return self.error

    SHORT, EVEN = Short(), Even()
"""
TESTS = """
    from rules import *

    def test_short_at_all():
        assert SHORT.check()

    def test_short_is_shown():
        assert "long" in repr(SHORT)

    def test_the_wording():
        assert SHORT.check() == "Far too long"

    def test_even():
        assert Even().check()
"""


def test_a_class_attribute_reaches_its_own_class_and_not_a_sibling(project):
    project.write({"rules.py": RULES, "test_rules.py": TESTS, **SLOW_TEST})
    mutant = verdict(project.run("--assertiva-mutate=rules.py::Short"), '"Far too long"', '"XXFar too long"')
    assert (mutant["killed_by"], mutant["reached_by"]) == ("test_rules.py::test_the_wording", 3)


@pytest.mark.parametrize(
    ("path", "ignored"), [("src/gen.py", True), ("src/a/b/gen.py", True), ("src/regen.py", False), ("gen.py", False)]
)
def test_two_stars_in_an_ignored_path_stand_for_any_number_of_folders(path, ignored):
    assert is_ignored(path, ["src/**/gen.py"]) is ignored
