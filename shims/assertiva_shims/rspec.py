"""RSpec, read from a formatter of ours."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from assertiva_shims.contract import Event, Job, Runner
from assertiva_shims.ledger import Ledger, is_within, text_of
from pytest_assertiva.evidence.events import read_events
from pytest_assertiva.wording import say

_FORMATTER = Path(__file__).with_name("rspec_formatter.rb")
_OUTCOMES = {"pending": "skipped"}


class RSpec(Runner):
    name = "rspec"
    ecosystem = "ruby"
    manifests = (".rspec", "Gemfile")

    def detect(self, folder: Path) -> str | None:
        if (folder / ".rspec").is_file():
            return say("There is a `{name}`.", name=".rspec")
        return say("There is a `{name}`.", name="spec/") if any((folder / "spec").rglob("*_spec.rb")) else None

    def command(self, tests: Sequence[str]) -> Sequence[str]:
        parts = [test.partition("::") for test in tests]
        names = [word for _, _, name in parts for word in ("-e", name)] if all(part[2] for part in parts) else []
        return ["rspec", *dict.fromkeys(path for path, _, _ in parts), *names]

    def list(self, job: Job) -> Iterable[Event]:
        ledger = Ledger(job, self.name)
        records = _rspec(job, ["--dry-run"])
        _name(records, ledger)
        _note_errors(records, ledger)
        return ledger.events()

    def run(self, job: Job) -> Iterable[Event]:
        request, ledger = job.request, Ledger(job, self.name)
        ledger.command = self.command(request.tests or ())
        options = ["--fail-fast"] if request.stop_at_failure else []
        options += ["--seed", str(request.seed % 65536)] if request.seed is not None and _is_shuffled(job) else []
        if request.tests is None:
            records = _rspec(job, options)
            tests = _name(records, ledger)
        else:
            # RSpec picks examples exactly only by their position, which a dry run tells.
            paths = (test.partition("::")[0] for test in request.tests)
            files = [f"./{path}" for path in dict.fromkeys(paths) if (job.root / path).exists()]
            records = _rspec(job, ["--dry-run", *files]) if files else []
            tests = _name(records, ledger)
            chosen = [at for at, test in tests.items() if any(is_within(test, asked) for asked in request.tests)]
            records = _rspec(job, [*options, *chosen]) if chosen else [r for r in records if r["kind"] != "result"]
        results = [record for record in records if record["kind"] == "result" and record["id"] in tests]
        for result in results:
            outcome = _OUTCOMES.get(result["status"], result["status"])
            ledger.attempt(tests[result["id"]], outcome, result["seconds"] or 0.0, result["failure"])
        is_explained = _note_errors(records, ledger) or any(result["status"] == "failed" for result in results)
        if results and job.children[-1].status and not is_explained:
            ledger.error_outside("spec", job.children[-1].output)
        return ledger.events()


def _is_shuffled(job: Job) -> bool:
    """`--seed` also switches random order on, which a suite in defined order may not survive."""
    files = (job.root / name for name in (".rspec", "spec/spec_helper.rb"))
    text = re.sub(r"(?ms)^=begin.*?^=end", "", "\n".join(map(text_of, files)))
    return bool(re.search(r"(?m)^[^#\n]*order\W+rand", text))


def _rspec(job: Job, options: Sequence[str]) -> list[dict[str, Any]]:
    job.events.unlink(missing_ok=True)
    is_bundled = "rspec" in text_of(job.root / "Gemfile.lock") + text_of(job.root / "Gemfile")
    program = [job.program("bundle"), "exec", "rspec"] if is_bundled else [job.program("rspec")]
    ours = ["--require", str(_FORMATTER), "--format", "AssertivaFormatter", "--out", str(job.events)]
    job.spawn([*program, *ours, "--format", "progress", "--no-color", *job.request.arguments, *options])
    return list(read_events(job.events)) if job.events.exists() else []


def _name(records: Sequence[dict[str, Any]], ledger: Ledger) -> dict[str, str]:
    """Our id for each of RSpec's."""
    examples = (record for record in records if record["kind"] == "example")
    return {e["id"]: ledger.test(e["path"].removeprefix("./"), e["name"], e["line"]) for e in examples}


def _note_errors(records: Sequence[dict[str, Any]], ledger: Ledger) -> bool:
    if not any(record.get("errors") for record in records):
        return False
    texts = [record["text"] for record in records if record["kind"] == "message"]
    for text in [text for text in texts if "error occurred" in text] or ["\n".join(texts)]:
        loading = re.search(r"while loading (?:\./)?(.+?)\.$", text, re.MULTILINE)
        ledger.error_outside(loading[1] if loading else "spec", text)
    return True
