"""StrykerJS. It gets a configuration of ours on top of the project's, and its report is read back."""

import json
import os
import re
from collections import Counter
from pathlib import Path

from assertiva_shims.contract import Job
from assertiva_shims.node_base import NodeRunner, installed

from pytest_assertiva.errors import Refusal
from pytest_assertiva.evidence.mutants import MISSED, Mutant
from pytest_assertiva.formats.reading import read
from pytest_assertiva.home import digest
from pytest_assertiva.mutation.advice import missing_test_for
from pytest_assertiva.mutation.foreign.assignment import Assignment
from pytest_assertiva.mutation.foreign.operators import functions_by_line
from pytest_assertiva.mutation.foreign.targets import Target
from pytest_assertiva.wording import say

_CORE = "@stryker-mutator/core"
_CONFIGS = [
    f"{dot}stryker.{word}.{suffix}"
    for dot in ("", ".")
    for word in ("conf", "config")
    for suffix in ("json", "js", "mjs", "cjs")
]
_CONFIGURATION = """import {{ readFileSync }} from 'node:fs';
const url = {url};
const own = !url ? {{}} : url.endsWith('.json')
  ? JSON.parse(readFileSync(new URL(url), 'utf8').trimStart())
  : (await import(url)).default;
export default {{ ...{defaults}, ...own, ...{fixed} }};
"""
_ADVICE = {
    "ConditionalExpression": "condition",
    "LogicalOperator": "negation",
    "BooleanLiteral": "negation",
    "ArithmeticOperator": "arithmetic",
    "AssignmentOperator": "arithmetic",
    "BlockStatement": "statement",
}


def fits(assignment: Assignment) -> bool:
    runner = assignment.component.runner
    if not isinstance(runner, NodeRunner) or not runner.exclusive:
        return False
    job = assignment.job()
    return bool(installed(job, _CORE) and (_plugin(job, runner) or _own_config(job)))


def _plugin(job: Job, runner: NodeRunner) -> Path | None:
    return installed(job, f"@stryker-mutator/{runner.name}-runner")


def _own_config(job: Job) -> Path | None:
    return next((file for name in _CONFIGS if (file := job.root / name).is_file()), None)


def run(assignment: Assignment) -> None:
    job, runner, prefix = assignment.job(), assignment.component.runner, assignment.component.prefix
    core = installed(job, _CORE)
    assert core and isinstance(runner, NodeRunner)
    report, config, own = job.temp / "mutation.json", job.temp / "stryker.config.mjs", _own_config(job)
    fixed = {
        "mutate": [pattern for target in assignment.targets for pattern in _patterns(target, prefix)],
        "reporters": ["json"],
        "jsonReporter": {"fileName": str(report)},
        "thresholds": {"high": 80, "low": 60, "break": None},
        "incremental": False,
        "dryRunOnly": False,
        # This is a copy already, and in it a workspace's links lead to the mutated code.
        "inPlace": True,
        "tempDirName": str(job.temp / "stryker"),
    }
    parts = {"url": own and own.as_uri(), "defaults": _defaults(job, runner), "fixed": fixed}
    config.write_text(_CONFIGURATION.format(**{name: json.dumps(part) for name, part in parts.items()}), "utf-8")
    done = job.spawn([job.program("node"), core / "bin" / "stryker.js", "run", config], runner.script_variables(job))
    if done.timed_out:
        raise Refusal(say("The time budget ran out. Raise `budget`, or name less code."))
    if done.status or not report.is_file():
        output = re.sub(r"\x1b\[[\d;]*m|\n\s+at .*", "", done.output)
        told = output[max(0, output.find("ERROR")) :][:1500].strip()
        raise Refusal(say('StrykerJS failed. Set `mutate-with = "edits"` to do without it. {output}', output=told))
    _collect(assignment, read(report, "mutation").mutants)
    assignment.notes.append(say("StrykerJS ran the JavaScript mutants, with its own operators."))


def _defaults(job: Job, runner: NodeRunner) -> dict[str, object]:
    """What the project's test script says, for a project that has no Stryker configuration or a short one."""
    script = runner.script(job)
    options: dict[str, object] = {}
    if config := re.search(r"""\s(?:--config|-c)[= ]["']?([^\s"']+)""", script):
        options["configFile"] = config[1]
    if "react-scripts" in script:
        options["projectType"] = "create-react-app"
    defaults: dict[str, object] = {"concurrency": os.cpu_count() or 1}
    if plugin := _plugin(job, runner):
        defaults |= {"testRunner": runner.name, "coverageAnalysis": "perTest"}
        defaults |= {runner.name: options} if runner.name in ("jest", "vitest") else {}
        # Stryker looks for plugins beside its own package, where pnpm puts none.
        defaults["appendPlugins"] = [(plugin.resolve() / "dist" / "src" / "index.js").as_uri()]
    if "--experimental-vm-modules" in script:
        defaults["testRunnerNodeArgs"] = ["--experimental-vm-modules"]
    return defaults


def _patterns(target: Target, prefix: str) -> list[str]:
    path = re.sub(r"[*?\[\](){}+@]", r"[\g<0>]", target.path.removeprefix(prefix))
    # Stryker takes a range only on a plain path, and runs only mutants that lie wholly inside it.
    if target.names is None or path != target.path.removeprefix(prefix):
        return [path]
    wanted = [
        line
        for line, name in functions_by_line(target).items()
        if Target(target.source, target.names).wants(name, line)
    ]
    return [f"{path}:{min(wanted)}-{max(wanted)}"] if wanted else [path]


def _collect(assignment: Assignment, mutants: list[Mutant]) -> None:
    prefix = assignment.component.prefix
    targets = {target.path: target for target in assignment.targets}
    functions = {path: functions_by_line(target) for path, target in targets.items()}
    repeats: Counter[tuple[str, ...]] = Counter()
    for mutant in sorted(mutants, key=lambda mutant: (mutant.path, mutant.line, mutant.column)):
        mutant.path = prefix + mutant.path
        target = targets.get(mutant.path)
        mutant.function = functions.get(mutant.path, {}).get(mutant.line) or None
        # Those that the project's own comments and settings leave out have no verdict to wait for.
        if not target or not target.wants(mutant.function, mutant.line) or mutant.status == "not-run":
            continue
        _count_in_characters(mutant, target)
        name = (mutant.path, mutant.function or "", mutant.operator, mutant.original, mutant.replacement)
        repeats[name] += 1
        mutant.id = digest(*name, str(repeats[name]))[:10]
        mutant.killed_by = mutant.killed_by and prefix + mutant.killed_by
        mutant.tests = [prefix + test for test in mutant.tests]
        if mutant.status in MISSED:
            mutant.missing = missing_test_for(mutant.model_copy(update={"operator": _kind(mutant)}))
        is_unviable = mutant.status == "inconclusive" and bool(
            re.search(r"CompileError|error TS\d", mutant.reason or "")
        )
        (assignment.unviable if is_unviable else assignment.mutants).append(mutant)


def _kind(mutant: Mutant) -> str:
    if mutant.operator == "EqualityOperator":
        is_boundary = mutant.original.replace("=", "").split() == mutant.replacement.replace("=", "").split()
        return "boundary" if is_boundary else "negation"
    return _ADVICE.get(mutant.operator, "")


def _count_in_characters(mutant: Mutant, target: Target) -> None:
    """Stryker counts a column in UTF-16 units, and counts a byte order mark."""
    source = target.source

    def column(line: int, units: int) -> int:
        units -= line == 1 and source.encoding == "utf-8-sig"
        return len(source.line(line).encode("utf-16-le")[: 2 * (units - 1)].decode("utf-16-le", "ignore")) + 1

    mutant.column, mutant.end_column = column(mutant.line, mutant.column), column(mutant.end_line, mutant.end_column)
    start, end = source.line_start(mutant.line) + mutant.column, source.line_start(mutant.end_line) + mutant.end_column
    mutant.original = source.text[start - 1 : end - 1]
