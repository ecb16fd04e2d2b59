"""Recording changes nothing that the project can see, and without a flag the plugin does nothing."""

import pytest

SHOP = {
    "shop.py": "def price(count):\n    return count * 2\n",
    "test_shop.py": "import shop\ndef test_price():\n    assert shop.price(1) == 2\n",
}
WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


def test_without_a_flag_nothing_is_imported_patched_or_written(project):
    project.write(
        {
            "test_untouched.py": """
                import importlib.machinery, sys

                def test_it(pytestconfig):
                    watched = ("pytest_assertiva", "pydantic", "coverage", "jinja2")
                    loaded = {name for name in sys.modules if name.startswith(watched)}
                    assert loaded == {"pytest_assertiva", "pytest_assertiva.plugin", "pytest_assertiva.hooks"}
                    assert "get_code" not in vars(importlib.machinery.SourceFileLoader)
                    assert not pytestconfig.pluginmanager.has_plugin("assertiva-recorder")
            """
        }
    )
    result = project.run()
    assert result.status == 0, result.output
    assert not result.folder.exists()
    assert not project.home.exists()


def test_tests_do_not_see_our_libraries(project):
    check = "import sys\ndef test_it():\n    assert not {'pydantic', 'coverage', 'jinja2'} & set(sys.modules)"
    assert project.write({"test_modules.py": check}).run("--assertiva").status == 0


def test_pytest_does_not_compile_our_modules_anew(project):
    check = """
        import sys
        def test_it():
            assert type(sys.modules["pytest_assertiva.probe.journal"].__loader__).__name__ == "SourceFileLoader"
    """
    project.write(
        {"test_it.py": check, "early.py": "import pytest\npytest.register_assert_rewrite('pytest_assertiva')"}
    )
    result = project.run("--assertiva", "-p", "early", env={"PYTHONPATH": str(project.root)})
    assert result.status == 0, result.output


def test_a_module_linked_into_a_library_folder_is_still_the_projects(project):
    library = project.write(SHOP).root.parent / "library"
    library.mkdir()
    (library / "plain.py").write_text("")
    (library / "linked.py").symlink_to(project.root / "shop.py")
    project.write({"test_shop.py": SHOP["test_shop.py"].replace("import shop", "import plain, linked as shop")})
    result = project.run("--assertiva", env={"PYTHONPATH": str(library)})
    assert result.test("test_price")["attempts"][0]["reach"] == {"shop.py": "4", "test_shop.py": "8"}


def test_no_probed_bytecode_is_left_and_none_is_missed(project):
    project.write(SHOP)

    def reach():
        return project.run("--assertiva", env=WITH_BYTECODE).test("test_price")["attempts"][0]["reach"]

    first = reach()
    assert first == {"shop.py": "4", "test_shop.py": "8"}
    assert project.run(env=WITH_BYTECODE).status == 0
    compiled = list(project.root.rglob("*.pyc"))
    assert len(compiled) == 2
    assert not [file for file in compiled if b"<assertiva" in file.read_bytes()]
    assert reach() == first


def test_the_cache_follows_an_edit_and_survives_damage(project):
    assert project.write(SHOP).run("--assertiva").status == 0
    entries = [file for file in project.home.rglob("*") if file.is_file()]
    assert entries
    assert project.write({"shop.py": SHOP["shop.py"].replace("2", "3")}).run("--assertiva").status == 1
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-5])
    result = project.run("--assertiva")
    assert (result.outcomes, result.report["complete"]) == ({"test_shop.py::test_price": "failed"}, True)


def test_probed_code_looks_and_behaves_as_written(project):
    project.write(
        {
            "shapes.py": '''
                """The module."""
                from __future__ import annotations
                import enum, warnings

                class Colour(enum.Enum):
                    """The class."""
                    RED = 1

                def area(side):
                    """The function."""
                    if side < 0:
                        warnings.warn("negative", stacklevel=2)
                    return sorted(locals())

                def undocumented():
                    return "text"
            ''',
            "windows.py": b"\xef\xbb\xbfdef f():\r\n\r\n    return '\xc3\xa9'\r\n",
            "latin.py": b"# coding: latin-1\n\x0c\ndef f():\r    return '\xe9'\r",
            "test_shapes.py": """
                import inspect, os, pickle, sys
                from unittest import mock
                import cloudpickle, pytest, shapes

                def test_introspection():
                    docs = [item.__doc__ for item in (shapes, shapes.Colour, shapes.area, shapes.undocumented)]
                    assert docs == ["The module.", "The class.", "The function.", None]
                    names = [name for name in vars(shapes) if not name.startswith("__")]
                    assert names == ["annotations", "enum", "warnings", "Colour", "area", "undocumented"]
                    assert (len(shapes.Colour), shapes.area(1), sys.gettrace()) == (1, ["side"], None)
                    assert inspect.getsource(shapes.undocumented).startswith("def undocumented")

                def test_warning_place():
                    with pytest.warns(UserWarning) as caught:
                        shapes.area(-1)
                    assert caught[0].filename == __file__

                def test_pickled_by_value():
                    def triple(number):
                        return number * 3
                    assert pickle.loads(cloudpickle.dumps(triple))(2) == 6

                def test_import_under_mocks():
                    with mock.patch("builtins.open") as opened, mock.patch("os.path.realpath") as resolved:
                        import latin, windows
                    assert latin.f() == windows.f() == "\\xe9"
                    assert opened.mock_calls == resolved.mock_calls == []
            """,
        }
    )
    result = project.run("--assertiva", "-Werror")
    assert result.status == 0, result.output
    executed = {file["path"]: file["executed"] for file in result.report["coverage"]["files"]}
    assert (executed["windows.py"], executed["latin.py"]) == ([1, 3], [3, 4])


def test_fixtures_that_replace_the_standard_library_see_no_call_of_ours(project):
    project.write(
        {
            "test_patched.py": """
                from unittest import mock
                import pytest

                @pytest.fixture(scope="module", autouse=True)
                def patched():
                    names = ["builtins.open", "os.stat", "os.getcwd", "json.JSONEncoder.encode", "time.monotonic"]
                    patches = [mock.patch(name, side_effect=RuntimeError(name)) for name in names]
                    yield [patch.start() for patch in patches]
                    mock.patch.stopall()

                @pytest.mark.parametrize("round", [1, 2])
                def test_it(patched, round):
                    assert [fake.call_count for fake in patched] == [0] * 5
            """
        }
    )
    result = project.run("--assertiva")
    assert (result.status, result.report["incomplete"]) == (0, []), result.output


def test_effects(project):
    project.write(
        {
            "rates.txt": "1",
            "test_effects.py": """
                import pathlib, socket, subprocess, sys

                def test_read(): pathlib.Path("rates.txt").read_text()
                def test_write(): pathlib.Path("out.txt").write_text("")
                def test_temporary(tmp_path): (tmp_path / "out.txt").write_text("")
                def test_spawn(): subprocess.run([sys.executable, "-Sc", ""])
                def test_failure(): raise OSError
                def test_bind():
                    with socket.socket() as server:
                        server.bind(("127.0.0.1", 0))
            """,
        }
    )
    effects = [test["attempts"][0]["effects"] for test in project.run("--assertiva").report["tests"]]
    assert effects == [["read:rates.txt"], ["write:out.txt"], [], ["spawn"], [], ["bind:127.0.0.1:0"]]


@pytest.mark.parametrize("option", ["--collect-only", "--setup-plan", "--fixtures", "--help"])
def test_a_listing_writes_no_report(project, option):
    result = project.write(SHOP).run("--assertiva", option)
    assert result.status == 0
    assert not result.folder.exists()
