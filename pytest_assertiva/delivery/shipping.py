"""Jobs that publish without waiting for tests, or that publish another build than the one that was tested."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from pytest_assertiva.delivery.inventory import Gate, Inventory
from pytest_assertiva.delivery.model import RELEASES, Job, Pipeline, is_unknown
from pytest_assertiva.delivery.verdicts import Verdict, gap, unless_unknown
from pytest_assertiva.wording import brief, say

# These ship notes, sites or commits, and not the product.
_NOT_THE_PRODUCT = re.compile(
    r"pages|gh-deploy|ghp-import|mike|git push|scp|rsync|surge|aws s3|gsutil|dist-tag|deprecate|unpublish|"
    r"\bdocs?\b|\bsite\b|coverage"
)
_TOOLING_IMAGE = re.compile(r"builder|toolchain|devcontainer|\b(base|ci|dev|env|test)\b.*\b(image|docker|container)")
_ONLY_NOTES = re.compile(
    r"release-action|create-release|gh-release|gh release (create|edit|delete)|release-cli|githubrelease"
)
_FAMILIES = {
    "image": r"docker|podman|buildah",
    "wheel": r"twine|pypi|^build$|^(uv|poetry|hatch|flit|pdm|maturin|pip|setup\.py) |inspect-python|maturin",
    "npm": r"npm|yarn",
}
# These pack the working tree themselves, unless they are given a file.
_PACKS_ITSELF = re.compile(r"(npm|pnpm|yarn|flit|maturin) publish|build-push-action|docker buildx build")


def unsafe_releases(inventory: Inventory, has_tests: bool) -> Iterator[Verdict]:
    by_job: dict[Job, list[Gate]] = {}
    for gate in inventory.in_ci:
        by_job.setdefault(gate.job, []).append(gate)
    has_tests = has_tests or any(gate.command.kind == "tests" for gate in inventory.in_ci)
    accused: set[Job] = set()
    for job, gates in by_job.items():
        release = next(filter(_ships, gates), None)
        if release is None or not has_tests:
            continue
        upstream = release.pipeline.upstream(job)
        own = [gate for gate in gates[: gates.index(release)] if gate.step.number <= release.step.number]
        before = [*(gate for other in upstream for gate in by_job.get(other, ())), *own]
        if any(gate.command.kind == "tests" and gate.command.status != "advisory" for gate in before):
            yield from _other_build(release, before, by_job)
        elif not job.waits_elsewhere and accused.isdisjoint(upstream):
            accused.add(job)
            opaque = (
                gate.command.site.place
                for gate in (*before, release)
                if gate.command.is_opaque and gate.job.has_source and gate.command.status != "advisory"
            )
            blind = sorted({*opaque, *(place for place, _ in release.pipeline.unresolved)})
            message = say(
                "Job `{job}` runs `{command}` without waiting for any test that can stop it.",
                job=job.name,
                command=brief(release.command.text, 60),
            )
            finding = gap(
                "release-without-tests",
                release.command.site.place,
                message,
                say("Make it depend on a job that runs the tests."),
            )
            yield unless_unknown(finding, blind, say("Whether job `{job}` waits for tests.", job=job.name))


def _ships(gate: Gate) -> bool:
    command = gate.command
    is_aside = _NOT_THE_PRODUCT.search(f"{command.tool} {gate.job.name}".lower().replace("_", " "))
    is_notes = _ONLY_NOTES.search(command.tool) and not gate.step.inputs.keys() & {"files", "artifacts"}
    is_trial = re.search(r"test\.?pypi", f"{command.text} {' '.join(gate.step.inputs.values())}")
    is_tooling = _family(gate) == "image" and _TOOLING_IMAGE.search(gate.pipeline.path.lower())
    return command.kind in RELEASES and not (is_aside or is_notes or is_trial or is_tooling)


def _family(gate: Gate) -> str | None:
    return next((name for name, pattern in _FAMILIES.items() if re.search(pattern, gate.command.tool)), None)


def _builds(gate: Gate) -> bool:
    return gate.command.kind == "package" or (gate.command.kind == "container" and "build" in gate.command.tool)


def _artifacts(gates: Sequence[Gate], direction: str) -> list[str]:
    steps = (gate.step for gate in gates if re.search(f"{direction}.*artifact", gate.step.action.lower()))
    names = (
        step.inputs.get("name") or step.inputs.get("pattern") or step.inputs.get("artifact") or "*" for step in steps
    )
    return ["*" if is_unknown(name) else name for name in names]


def _reaches(build: Gate, job: Job, pipeline: Pipeline, by_job: dict[Job, list[Gate]]) -> bool:
    if build.job is job or build.job not in pipeline.upstream(job):
        return build.job is job
    if pipeline.provider != "GitHub Actions" or _family(build) == "image":
        return True
    sent, taken = _artifacts(by_job[build.job], "upload") or ["*"], _artifacts(by_job[job], "download")
    return any(fnmatchcase(one, other) or fnmatchcase(other, one) for one in sent for other in taken)


def _other_build(release: Gate, before: list[Gate], by_job: dict[Job, list[Gate]]) -> Iterator[Verdict]:
    family, pipeline = _family(release), release.pipeline
    builds = [gate for gate in before if _builds(gate) and family and _family(gate) == family]
    # A build counts as tested where a job installs or starts it, and runs tests.
    users = [
        gate
        for gate in before
        if (
            gate.command.kind == "setup"
            and re.search(r"(install|add) .*(dist\b|\.whl|\.tgz|\.tar\.gz)", gate.command.text)
        )
        or gate.command.tool == "docker run"
        or "--installpkg" in gate.step.script
    ]
    users = [gate for gate in users if any(other.command.kind == "tests" for other in by_job[gate.job])]

    def source_of(user: Gate) -> list[Gate]:
        earlier = [
            build
            for build in builds
            if build.job is user.job and by_job[user.job].index(build) < by_job[user.job].index(user)
        ]
        return earlier[-1:] or [
            build for build in builds if build.job is not user.job and _reaches(build, user.job, pipeline, by_job)
        ]

    tested = [build for user in users for build in source_of(user)]
    is_packing = _PACKS_ITSELF.search(release.command.tool) and not re.search(r"\.tgz", release.command.text)
    shipped = [release] if is_packing else source_of(release)
    places = {(gate.job, gate.step.number, gate.command.site.place) for gate in tested}
    if (
        tested
        and shipped
        and not any((gate.job, gate.step.number, gate.command.site.place) in places for gate in shipped)
    ):
        message = say(
            "The tests ran against the build of `{tested}`, but job `{job}` ships another, made at `{shipped}`.",
            tested=tested[0].command.site.place,
            job=release.job.name,
            shipped=shipped[0].command.site.place,
        )
        fix = say("Build once, and hand that same artifact to the tests and to the release.")
        yield gap("release-of-untested-build", shipped[0].command.site.place, message, fix)
