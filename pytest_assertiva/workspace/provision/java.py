"""A JDK and a build tool, where the machine lacks them. The build fetches its own libraries."""

import contextlib
import re
from pathlib import Path

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.workspace.components import Component
from pytest_assertiva.workspace.provision.yard import Yard
from pytest_assertiva.workspace.texts import text_of

_BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
_RELEASE = re.compile(
    r"(?:<(?:maven\.compiler\.)?(?:release|source)>|<java\.version>|JavaLanguageVersion\.of\(|jvmToolchain\("
    r"|JavaVersion\.VERSION_)\s*(?:1[._])?(\d+)"
)
_TRUST_STORES = ("/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts")
_LONG_TERM = (17, 21, 25)


def provide_java(yard: Yard, component: Component) -> None:
    folder = yard.lab.snapshot / component.path
    releases = [int(found) for name in _BUILD_FILES for found in _RELEASE.findall(text_of(folder / name))]
    needed = max(releases, default=8)
    missing = []
    if lacks_jdk := _installed_release(yard) < needed:
        missing.append(f"openjdk={next((release for release in _LONG_TERM if release >= needed), needed)}")
    program, wrapper = ("gradle", "gradlew") if component.runner.name == "gradle" else ("mvn", "mvnw")
    if not yard.which(program) and not (folder / wrapper).is_file():
        missing.append(component.runner.name)
    if missing:
        if not lacks_jdk:
            # The build tool's package brings a JDK along, which then comes first on PATH.
            missing.append(f"openjdk={next((r for r in _LONG_TERM if r >= _installed_release(yard)), needed)}")
        home = (yard.fetch(missing) / "bin" / "javac").resolve().parents[1]
        yard.lab.environment["JAVA_HOME"] = str(home)
        _trust_as_the_machine_does(home)


def _trust_as_the_machine_does(home: Path) -> None:
    """A company's package mirror is often signed by an authority of its own."""
    own = home / "lib" / "security" / "cacerts"
    if store := next(filter(Path.is_file, map(Path, _TRUST_STORES)), None):
        own.unlink(missing_ok=True)
        own.symlink_to(store)


def _installed_release(yard: Yard) -> int:
    home = yard.lab.environment.get("JAVA_HOME")
    with contextlib.suppress(Unanswered):
        said = yard.run([Path(home, "bin", "javac") if home else "javac", "-version"], yard.lab.scratch)
        if found := re.search(r"javac (?:1\.)?(\d+)", said):
            return int(found[1])
    return 0
