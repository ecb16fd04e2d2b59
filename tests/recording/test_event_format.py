"""The event format, as another recorder would write it, and the revision beside it."""

import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.events import build_run, read_events
from pytest_assertiva.evidence.revision import revision_of

MANUAL = (Path(__file__).parents[2] / "docs" / "events.md").read_text(encoding="utf-8")
EXAMPLE = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)[0].encode()


def run_of(folder, content):
    (folder / "events.jsonl").write_bytes(content)
    return build_run(read_events(folder / "events.jsonl"))


@pytest.mark.parametrize(
    "content",
    [EXAMPLE, b"\xef\xbb\xbf" + EXAMPLE.replace(b"\n", b"\r\n\r\n"), EXAMPLE + b'{"event":"newer"}'],
    ids=["clean", "windows", "unknown-event"],
)
def test_the_example_in_the_manual(tmp_path, content):
    run = run_of(tmp_path, content)
    [test] = run.tests
    assert (test.outcome, test.flaky, test.attempts[0].failure) == ("passed", True, "assert 3 == 4")
    assert (test.attempts[1].lines("cart.py"), run.incomplete) == ([2, 3], [])


@given(length=st.integers(0, len(EXAMPLE) - 2))
def test_a_file_cut_anywhere_is_incomplete(tmp_path_factory, length):
    run = run_of(tmp_path_factory.getbasetemp(), EXAMPLE[:length])
    assert run.incomplete == ["The run stopped before its end. Run it again."]


@pytest.mark.parametrize(
    "line",
    [
        b"garbage",
        b"[]",
        b'{"event":"session","version":2}',
        b'{"event":"attempt"}',
        b'{"event":"attempt","test":"a","outcome":"green"}',
        b'{"event":"file","path":"a.py","role":"source","reached":"xyz"}',
        b"[" * 100_000,
    ],
    ids=range(7),
)
def test_a_bad_event_is_refused(tmp_path, line):
    with pytest.raises(Refusal, match=r"Record the run again|Upgrade"):
        run_of(tmp_path, EXAMPLE + line + b"\n")


def test_the_revision_is_the_one_git_gives(tmp_path):
    main, linked = tmp_path / "main", tmp_path / "linked"
    (main / "inner").mkdir(parents=True)

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=main, text=True).strip()

    git("init", "--initial-branch=work/cart")
    assert revision_of(main) is None
    git("commit", "--allow-empty", "--message=First")
    expected = {"commit": git("rev-parse", "HEAD"), "branch": "work/cart"}
    assert revision_of(main / "inner").model_dump() == expected
    git("pack-refs", "--all")
    assert revision_of(main).model_dump() == expected
    git("worktree", "add", "--detach", str(linked))
    assert revision_of(linked).model_dump() == expected | {"branch": None}
