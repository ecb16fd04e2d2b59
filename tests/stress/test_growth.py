"""What keeps large inputs cheap must not change an answer."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.probe.lines import Ledger, Marks

FILES = ("a.py", "b.py", "c.py")


@given(st.lists(st.tuples(st.sampled_from([0, 1, 63, 64, 130]), st.sets(st.tuples(*[st.integers(0, 2)] * 2)))))
def test_a_file_that_was_idle_loses_no_mark(turns):
    ledger, marks = Ledger(), [Marks(["r0", "r1", "r2"]) for _ in FILES]
    for path, one in zip(FILES, marks, strict=True):
        ledger.add(path, one)
    for idle, lines in turns:
        assert not [taken for _ in range(idle) for taken in ledger.take()]
        for file, line in lines:
            setattr(marks[file].slots, f"r{line}", f"r{line}")
        wanted = {FILES[file]: (sum(1 << line for at, line in lines if at == file), 0, 0) for file, _ in lines}
        assert dict(ledger.take()) == wanted
