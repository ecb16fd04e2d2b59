"""A throwaway PostgreSQL on loopback, for a project that shows a need for one."""

import contextlib
import glob
import os
import re
import secrets
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_assertiva.errors import Unanswered
from pytest_assertiva.wording import say
from pytest_assertiva.workspace.components import ECOSYSTEMS, own_files
from pytest_assertiva.workspace.copies import project_files
from pytest_assertiva.workspace.provision.yard import Yard
from pytest_assertiva.workspace.scratch import scratch_folder
from pytest_assertiva.workspace.texts import text_of

_NEED = re.compile(
    r"^\s*(?:lazy\s+)?(?:import|from)\s+(?:psycopg|asyncpg|pg8000)"
    r"|(?:require\(|from )['\"](?:pg|postgres|pg-promise)['\"]"
    r"|django\.db\.backends\.postgresql|jdbc:postgresql:|['\"](?:PGHOST|PGPORT|psql)['\"]",
    re.MULTILINE,
)
_DECLARED_NEED = re.compile(
    r"psycopg|asyncpg|pg8000|\"(?:pg|postgres|pg-promise)\"\s*:|org\.postgresql|lib/pq|jackc/pgx|tokio-postgres"
    r"|gem ['\"]pg['\"]|image:\s*['\"]?(?:[\w.-]+/)*postg(?:res|is)|=\s*['\"]?postgres(?:ql)?(?:\+\w+)?://"
)
_DECLARATION = re.compile(
    r"requirements|\.env\.|(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Pipfile|tox\.ini|package\.json|pom\.xml|go\.mod"
    r"|build\.gradle(?:\.kts)?|Cargo\.toml|Gemfile|(?:docker-)?compose[\w.-]*\.ya?ml|\.gitlab-ci\.yml)$|^\.github/"
)
_VARIABLE = re.compile(
    r"\b(?!\w*(?:MYSQL|MARIA|MONGO|REDIS|SQLITE|ORACLE|MSSQL))((?:[A-Z]+_){0,3}(?:DATABASE|POSTGRES|POSTGRESQL|PG|DB)_"
    r"(?:TEST_)?(URL|URI|DSN|HOST|PORT|USER|USERNAME|PASSWORD|PASS|NAME|DB|DATABASE))\b"
)
_PLACES = ("/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin")
# The server stops when this process closes the shell's input, which it does however it ends.
_TETHERED = '"$@" & read _; kill -QUIT $!; wait'
_SETTINGS = ("listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "dynamic_shared_memory_type=mmap")
_SECONDS_TO_START = 60
_USER, _DATABASE = "postgres", "test"


def provide_postgres(yard: Yard) -> None:
    lab = yard.lab
    is_needed, variables = _survey(lab.snapshot)
    # The user has let through the address of a server of their own.
    is_given = any(name in lab.environment for name in ("DATABASE_URL", "PGHOST", "PGSERVICE"))
    if not is_needed or is_given:
        return
    if sys.platform == "win32":
        raise Unanswered(say("The tests need PostgreSQL. Start one, and let its address through with --pass-env."))
    folder = lab.cleanup.enter_context(scratch_folder(_open_temp_folder()))
    programs = _installed(yard) or yard.fetch(["postgresql"], into=folder) / "bin"
    yard.begin("PostgreSQL on 127.0.0.1")
    password = secrets.token_hex(16)
    port = lab.cleanup.enter_context(_server(programs, folder, password))
    lab.environment |= _variables(variables, str(port), password)
    lab.environment["PATH"] = os.pathsep.join([lab.environment.get("PATH", ""), str(programs)])
    yard.run([programs / "createdb", "--no-password", _DATABASE], lab.scratch)


def _survey(root: Path) -> tuple[bool, dict[str, str]]:
    """Whether the project uses PostgreSQL, and the variables that it may read the address from, with their parts."""
    paths = list(project_files(root))
    code = {path for path in own_files(paths) if os.path.splitext(path)[1] in ECOSYSTEMS}
    variables: dict[str, str] = {}
    is_needed = False
    for path in paths:
        if (is_declaration := bool(_DECLARATION.search(path))) or path in code:
            text = text_of(root / path)
            is_needed = is_needed or bool((_DECLARED_NEED if is_declaration else _NEED).search(text))
            variables.update(_VARIABLE.findall(text))
    return is_needed, variables


def _variables(own: dict[str, str], port: str, password: str) -> dict[str, str]:
    address = f"127.0.0.1:{port}/{_DATABASE}"
    parts = {"HOST": "127.0.0.1", "PORT": port, "USER": _USER, "PASSWORD": password, "DATABASE": _DATABASE}
    usual = {f"PG{part}": value for part, value in parts.items()}
    parts |= {"USERNAME": _USER, "PASS": password, "NAME": _DATABASE, "DB": _DATABASE}
    parts |= dict.fromkeys(("URL", "URI", "DSN"), f"postgresql://{_USER}:{password}@{address}")
    spring = {"URL": f"jdbc:postgresql://{address}", "USERNAME": _USER, "PASSWORD": password}
    usual |= {f"SPRING_DATASOURCE_{part}": value for part, value in spring.items()}
    return usual | {name: parts[part] for name, part in (own | {"DATABASE_URL": "URL"}).items()}


def _installed(yard: Yard) -> Path | None:
    on_path = [Path(found).resolve().parent] if (found := yard.which("initdb")) else []
    usual = (Path(name) for place in _PLACES for name in sorted(glob.glob(place), reverse=True))
    needed = ("initdb", "postgres", "createdb")
    return next((folder for folder in (*on_path, *usual) if all((folder / name).exists() for name in needed)), None)


def _open_temp_folder() -> str:
    """PostgreSQL refuses to run as root, so another user must be able to reach its files."""
    folder = Path(tempfile.gettempdir()).resolve()
    is_open = all(place.stat().st_mode & stat.S_IXOTH for place in (folder, *folder.parents))
    return str(folder) if is_open or os.geteuid() else "/tmp"


@contextlib.contextmanager
def _server(programs: Path, folder: Path, password: str) -> Iterator[int]:
    data, log, password_file = folder / "data", folder / "log", folder / "password"
    password_file.write_text(password)
    how: dict[str, Any] = {"cwd": folder, "env": {"PATH": os.defpath}, "start_new_session": True}
    if os.geteuid() == 0:
        import pwd

        nobody = pwd.getpwnam("nobody")
        how |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (folder, password_file):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
    options = [f"--username={_USER}", f"--pwfile={password_file}", "--auth=scram-sha-256", "--no-sync"]
    with log.open("wb") as output, socket.create_server(("127.0.0.1", 0)) as spare:
        how |= {"stdout": output, "stderr": output}
        create = [str(programs / "initdb"), *options, "--encoding=UTF8", "--no-locale", str(data)]
        if subprocess.run(create, stdin=subprocess.DEVNULL, **how).returncode:
            raise _failure(log)
        port: int = spare.getsockname()[1]
        spare.close()
        start = [str(programs / "postgres"), "-D", str(data), f"--port={port}", *(f"--{s}" for s in _SETTINGS)]
        tether = subprocess.Popen(["sh", "-c", _TETHERED, "sh", *start], stdin=subprocess.PIPE, **how)
    try:
        deadline = time.monotonic() + _SECONDS_TO_START
        while "ready" not in text_of(data / "postmaster.pid").split():
            if time.monotonic() > deadline or "FATAL" in text_of(log):
                raise _failure(log)
            time.sleep(0.02)
        yield port
    finally:
        tether.communicate()


def _failure(log: Path) -> Unanswered:
    return Unanswered(say("PostgreSQL did not start. {output}", output=text_of(log)[-1000:].strip()))
