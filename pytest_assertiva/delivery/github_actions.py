"""What well-known actions do."""

from dataclasses import replace

from pytest_assertiva.delivery.model import Command, Job, Shell, Step
from pytest_assertiva.delivery.repository import join
from pytest_assertiva.delivery.tools import kind_of_action

_TOOLS = (
    "ruff",
    "black",
    "isort",
    "pyright",
    "golangci-lint",
    "codespell",
    "typos",
    "hadolint",
    "shellcheck",
    "actionlint",
    "zizmor",
    "gitleaks",
    "trivy",
    "pip-audit",
    "bandit",
    "cypress",
    "commitlint",
    "markdownlint-cli2",
    "lychee",
)
_JUDGES = ("dorny/test-reporter", "publish-unit-test-result", "action-junit-report", "test-summary")


def describe_action(job: Job, step: Step) -> None:
    """Gives the step a script where the action stands for one, and a command otherwise."""
    name, inputs = step.action.partition("@")[0].lower(), step.inputs
    job.has_source |= "checkout" in name or "download" in name
    job.waits_elsewhere |= "download" in name and bool(inputs.keys() & {"run-id", "run_id", "workflow"})
    job.judges_reports |= any(judge in name for judge in _JUDGES) and inputs.get("fail-on-error") != "false"
    for runtime in ("python", "node"):
        for version in inputs.get(f"{runtime}-version", "").split():
            job.uses(runtime, version)
    if script := _script_of(name, dict(inputs)):
        step.script, step.shell = script, Shell(errexit=True, pipefail=True)
        step.site = replace(step.site, folder=join("", inputs.get("working-directory", "")))
        return
    kind = kind_of_action(name)
    if kind == "container" and inputs.get("push", "false") != "false":
        kind = "publish"
    tool = next((tool for tool in _TOOLS if tool in name), name)
    step.commands = [Command((name,), step.site, kind, tool)]


def _script_of(name: str, inputs: dict[str, str]) -> str:
    if name in ("pre-commit/action", "j178/prek-action", "tox-dev/action-pre-commit-uv"):
        return f"pre-commit run {inputs.get('extra_args') or inputs.get('extra-args', '')}"
    if name.endswith("/ruff-action"):
        return f"ruff {inputs.get('args', 'check')}"
    if name == "actions-rs/cargo":
        return f"cargo {inputs.get('command', '')} {inputs.get('args', '')}"
    if name.startswith("gradle/") and "arguments" in inputs:
        return f"gradle {' '.join(inputs['arguments'].split())}"
    return inputs.get("command") or inputs.get("run", "") if name.endswith(("/retry", "xvfb", "xvfb-action")) else ""
