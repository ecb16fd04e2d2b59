"""What a GitLab job, or a hidden one that serves as a template, says besides its commands."""

from collections.abc import Iterator
from typing import Any

from pytest_assertiva.delivery.model import is_unknown
from pytest_assertiva.delivery.yaml_nodes import Merged, is_true, listed, mapping, scalar, strings
from pytest_assertiva.wording import say, some


def notes_on(settings: dict[str, Any], written: dict[str, Any]) -> Iterator[str]:
    """`settings` are those in force, and `written` the job's own."""
    own = written.own if isinstance(written, Merged) else written
    if stage := scalar(settings.get("stage")):
        yield say("Stage `{name}`.", name=stage)
    if parents := [*(written.anchors if isinstance(written, Merged) else ()), *strings(written.get("extends"))]:
        yield say("It builds on {names}.", names=some(parents))
    if is_true(settings.get("allow_failure")):
        yield say("The job has `{key}`.", key="allow_failure: true")
    yield from _rules([mapping(rule) for rule in listed(settings.get("rules"))], "rules" in own)
    yield from _retries(settings.get("retry"))
    for kind, files in mapping(mapping(settings.get("artifacts")).get("reports")).items():
        yield say(
            "It publishes {files} as `{kind}`.", files=some(strings(mapping(files).get("path", files))), kind=kind
        )
    if "trigger" in settings:
        yield say("It starts another pipeline.")
    if missing := [name for name, value in mapping(settings.get("variables")).items() if is_unknown(scalar(value))]:
        yield say("Taken from a file that is not here: {names}.", names=some(missing))


def _rules(rules: list[dict[str, Any]], are_own: bool) -> Iterator[str]:
    if not rules:
        return
    yield say("Rules of its own: {count}." if are_own else "Inherited rules: {count}.", count=len(rules))
    for number, rule in enumerate(rules, 1):
        is_manual = rule.get("when") == "manual"
        if is_true(rule.get("allow_failure")):
            yield say(
                "Rule {number} is manual, and may fail." if is_manual else "Rule {number} is automatic, and may fail.",
                number=number,
            )
        elif is_manual:
            yield say("Rule {number} is manual.", number=number)


def _retries(retry: Any) -> Iterator[str]:
    count, causes = scalar(mapping(retry).get("max", retry)), strings(mapping(retry).get("when"))
    codes = strings(mapping(retry).get("exit_codes"))
    if count in ("", "0"):
        return
    on = ", ".join(f"`{cause}`" for cause in [*causes, *(f"exit {code}" for code in codes)] or ["always"])
    # Failing tests end with 1.
    hides = not (causes or codes) or {"always", "script_failure"}.intersection(causes) or "1" in codes
    yield say("Retries: {count}, on {causes}.", count=count, causes=on)
    yield say("So a check that fails and then passes is green.") if hides else say("A failing script is not retried.")
