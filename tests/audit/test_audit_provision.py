"""Nothing here asks a package index: each project's needs are inside it."""

import json
import os
import signal
import socket
import zipfile
from pathlib import Path

import pytest
from audit_support import NO_SETTINGS, Audited, contents, is_gone, start_audit, wait_until

from pytest_assertiva.workspace.provision.python import Needs

# A build backend that makes an editable install, and a file that the package needs, with the standard library alone.
BACKEND = """
    import os, zipfile
    def build_editable(folder, *_, **__):
        open("lib/shop/built.py", "w").write("VERSION = 7")
        with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("shop.pth", os.path.abspath("lib"))
            wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
            wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
            wheel.writestr("shop-1.dist-info/RECORD", "")
        return "shop-1-py3-none-any.whl"
"""


def test_a_test_that_needs_packages_and_postgres_passes_and_nothing_is_left(project, tmp_path, need):
    need("psql")
    note, temp = tmp_path / "note", tmp_path / "temp"
    temp.mkdir()
    test = f"""
        import os, pathlib, subprocess, unittest
        import helper, shop.built

        def ask(query):
            return subprocess.check_output(["psql", os.environ["SHOP_DB_URL"], "-Atc", query], text=True).strip()

        class Stored(unittest.TestCase):
            def test_sum(self):
                pathlib.Path({str(note)!r}).write_text(ask("show data_directory") + " " + os.environ["PGPORT"])
                self.assertEqual(ask("show listen_addresses"), "127.0.0.1")
                self.assertEqual(ask(f"select {{shop.built.VERSION}} + {{helper.ONE}}"), "8")
    """
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    build += "[tool.assertiva]\nartifact = false\n"
    files = {"backend.py": BACKEND, "lib/shop/__init__.py": "", "tests/test_db.py": test}
    project.write(files | {"pyproject.toml": build, "requirements-test.txt": "./helper-1-py3-none-any.whl\n"})
    with zipfile.ZipFile(project.root / "helper-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", "ONE = 1")
        wheel.writestr("helper-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr("helper-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("helper-1.dist-info/RECORD", "")
    before = contents(project.root)
    audited = Audited(project, "--provision", env={"TMPDIR": str(temp), "PIP_NO_INDEX": "1"})
    assert audited.outcomes == {"tests/test_db.py::Stored::test_sum": "passed"}, audited.report["incomplete"]
    data, port = note.read_text().split()
    assert not Path(data).parent.exists()
    assert (os.listdir(temp), contents(project.root)) == ([], before)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(port)))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_consent_provisions_npm_and_postgres_and_a_stop_leaves_neither(project, tmp_path, need, how):
    need("psql"), need("npm")
    note, temp = tmp_path / "note", tmp_path / "temp"
    temp.mkdir()
    test = f"""
        const {{ execFileSync }} = require("node:child_process"), fs = require("node:fs");
        require("helper");
        require("node:test")("waits", () => {{
          fs.writeFileSync("{note}.new", execFileSync("psql", ["-Atc", "select pg_read_file('postmaster.pid')"]));
          fs.renameSync("{note}.new", "{note}");
          return new Promise((resolve) => setTimeout(resolve, 600000));
        }});
    """
    package = {"scripts": {"test": "node --test"}, "dependencies": {"helper": "file:helper"}}
    project.write(
        NO_SETTINGS
        | {"package.json": json.dumps(package), "test/db.test.js": test, "compose.yml": "image: postgres:16\n"}
        | {"helper/package.json": '{"name": "helper", "version": "1.0.0"}', "helper/index.js": ""}
        | {"../home/consent.toml": f'[[project]]\nroot = "{project.root}"\nprovision = true\n'}
    )
    before = contents(project.root)
    audit = start_audit(project, "--execute", TMPDIR=str(temp), npm_config_offline="true")
    try:
        wait_until(lambda: note.exists() or audit.poll() is not None)
        audit.send_signal(how)
        audit.wait(60)
    finally:
        audit.kill()
    server, data, *_ = note.read_text().splitlines()
    wait_until(lambda: is_gone(int(server)) and not Path(data).parent.exists() and not os.listdir(temp))
    assert contents(project.root) == before


def test_what_cannot_be_installed_blocks_with_the_installers_words(project, need):
    need("npm")
    package = {"scripts": {"test": "node --test"}, "dependencies": {"helper": "file:absent.tgz"}}
    project.write(NO_SETTINGS | {"package.json": json.dumps(package), "test/a.test.js": ""})
    audited = Audited(project, "--provision", env={"npm_config_offline": "true"})
    assert (audited.status, audited.report["status"]) == (4, "BLOCKED")
    assert "absent.tgz" in audited.report["components"][0]["reason"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"pyproject.toml": '[dependency-groups]\ntest = ["a", {include-group = "b"}]\nb = ["c"]\ndev = ["x"]\n'},
            ["a", "c"],
        ),
        (
            {"pyproject.toml": '[tool.poetry.group.dev.dependencies]\na = "^1"\nb = {git = "g"}\nc = ">=2"'},
            ["a", "c>=2"],
        ),
        ({"Pipfile": '[packages]\na = "*"\n[dev-packages]\nb = {version = "==1", extras = ["x"]}\n'}, ["a", "b[x]==1"]),
        ({"tox.ini": "[testenv]\r\ndeps =\r\n  a  # why\r\n  old: b<2\r\n  -r more.txt\r\n"}, ["a", "-rmore.txt"]),
    ],
)
def test_what_is_declared_for_tests_is_installed(project, files, expected):
    assert Needs(project.write(files).root).beside_package() == expected
