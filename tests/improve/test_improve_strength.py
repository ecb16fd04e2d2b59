import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.improve.strength import softened_checks
from pytest_assertiva.probe.contrast.scripts import frozen, written
from pytest_assertiva.verify.change import ChangedFile, Version

FRAMES = {"py": "def test_it():\n    {}\n", "js": 'test("it", () => {{\n  {}\n}});\n'}


def is_softened(suffix, old, new):
    versions = (Version(FRAMES[suffix].format(check).encode()) for check in (old, new))
    return any(softened_checks([ChangedFile(f"test_it.{suffix}", *versions, "test")]))


@pytest.mark.parametrize(
    ("suffix", "strong", "weak"),
    [
        ("py", "assert f(1) == 2", "assert f(1) >= 2"),
        ("py", "assert f(1) == 2", "assert f(1) is not None"),
        ("py", "assert f(1) == 2", "assert f(1) == 2 or True"),
        ("py", "assert f(1) is True", "assert f(1)"),
        ("py", "assert f(1) == [1, 2]", "assert sorted(f(1)) == [1, 2]"),
        ("py", "assert f(1) == approx(2, rel=1e-6)", "assert f(1) == approx(2, rel=0.1)"),
        ("py", "self.assertEqual(f(1), 2)", "self.assertTrue(f(1))"),
        ("py", "with raises(KeyError, match='x'): f()", "with raises(KeyError): f()"),
        ("py", "with raises(KeyError): f()", "with raises(Exception): f()"),
        ("py", "assert f(1) == 2", "try:\n        assert f(1) == 2\n    except AssertionError:\n        pass"),
        ("js", "expect(f(1)).toBe(2);", "expect(f(1)).toBeDefined();"),
        ("js", "expect(f(1)).toEqual({ a: 1 });", "expect(f(1)).toMatchObject({ a: 1 });"),
        ("js", "expect(f(1)).toBeCloseTo(2, 5);", "expect(f(1)).toBeCloseTo(2, 1);"),
    ],
)
def test_one_direction_is_a_softening_and_the_other_is_not(suffix, strong, weak):
    assert (is_softened(suffix, strong, weak), is_softened(suffix, weak, strong)) == (True, False)


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary() | st.dates()
VALUES = st.recursive(
    LEAVES | st.frozensets(st.integers()) | st.timedeltas(),
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner),
    max_leaves=5,
)


@given(VALUES)
def test_a_value_that_a_draft_writes_reads_back_as_itself(value):

    assert eval(written(frozen(value)), vars(datetime).copy()) == value
