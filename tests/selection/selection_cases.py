"""Changes that break a test by some indirect way. Every `test_hit*` then fails, and no `test_spare*` is affected."""

import re
from dataclasses import dataclass


@dataclass
class Case:
    files: dict[str, str]
    """`@` in a path or a text stands for the case's own package."""
    edits: list[tuple[str, str | None, str | None]]
    """A path, the old text and the new. Without old text the file is new; without new text it is removed."""


TESTS = "tests/@/test_@.py"
CODE = "@/code.py"

CASES = {
    "branch": Case(
        {
            CODE: "def fee(n):\n    if n < 0:\n        return 0\n    return n + 1\n",
            TESTS: "from @.code import fee\ndef test_hit(): assert fee(1) == 2\n"
            "def test_spare(): assert fee(-1) == 0\n",
        },
        [(CODE, "n + 1", "n + 2")],
    ),
    "new_local": Case(
        {
            CODE: "CAP = 3\ndef cap(n):\n    if n:\n        return CAP\n    return 0\ndef free():\n    return 1\n",
            TESTS: "from @.code import *\ndef test_hit(): assert cap(1) == 3\ndef test_spare(): assert free() == 1\n",
        },
        [(CODE, "    return 0", "    CAP = 0\n    return CAP")],
    ),
    "new_yield": Case(
        {
            CODE: "def rows(n):\n    if n:\n        return [n]\n    return []\n",
            TESTS: "from @.code import rows\ndef test_hit(): assert rows(1) == [1]\n",
        },
        [(CODE, "return []", "yield 0")],
    ),
    "new_handler": Case(
        {
            CODE: "def half(n):\n    try:\n        return 1 / n\n    except KeyError:\n        return 0\n",
            TESTS: "import pytest\nfrom @.code import half\n"
            "def test_hit():\n    with pytest.raises(ZeroDivisionError):\n        half(0)\n",
        },
        [(CODE, "KeyError", "ArithmeticError")],
    ),
    "default_value": Case(
        {
            CODE: "WIDTH = 2\ndef pad(s, width=WIDTH):\n    return s.ljust(width)\ndef trim(s):\n"
            "    return s.strip()\n",
            TESTS: "from @ import code\ndef test_hit(): assert code.pad('a') == 'a '\n"
            "def test_spare(): assert code.trim(' a') == 'a'\n",
        },
        [(CODE, "WIDTH = 2", "WIDTH = 3")],
    ),
    "computed_at_import": Case(
        {
            CODE: "def square(n):\n    return n * n\ndef squares():\n    return [square(n) for n in range(3)]\n"
            "SQUARES = squares()\nSMALL = 1\n",
            "@/user.py": "from @.code import SQUARES as KNOWN\ndef last():\n    return KNOWN[-1]\n",
            TESTS: "from @ import code, user\ndef test_hit(): assert user.last() == 4\n"
            "def test_spare(): assert code.SMALL == 1\n",
        },
        [(CODE, "n * n", "n * n * n")],
    ),
    "object_at_import": Case(
        {
            CODE: "class Quota:\n    def __init__(self):\n        self.left = 5\nQUOTA = Quota()\nOTHER = 1\n",
            TESTS: "from @.code import OTHER, QUOTA\ndef test_hit(): assert QUOTA.left == 5\n"
            "def test_spare(): assert OTHER == 1\n",
        },
        [(CODE, "= 5", "= 6")],
    ),
    "dict_cache": Case(
        {
            CODE: "_prices = {}\ndef quote(k):\n    return 7\ndef price(k):\n    if k not in _prices:\n"
            "        _prices[k] = quote(k)\n    return _prices[k]\ndef unit():\n    return 'g'\n",
            TESTS: "from @.code import price, unit\ndef test_first(): assert price('a') > 0\n"
            "def test_hit(): assert price('a') == 7\ndef test_spare(): assert unit() == 'g'\n",
        },
        [(CODE, "return 7", "return 8")],
    ),
    "own_memoizer": Case(
        {
            CODE: "def keep(f):\n    box = []\n    def wrapper():\n        if not box:\n            box.append(f())\n"
            "        return box[0]\n    return wrapper\n@keep\ndef token():\n    return 'a'\n",
            TESTS: "from @.code import token\ndef test_first(): assert token()\n"
            "def test_hit(): assert token() == 'a'\n",
        },
        [(CODE, "'a'", "'b'")],
    ),
    "singleton": Case(
        {
            CODE: "class Pool:\n    _one = None\n    def __init__(self):\n        self.slots = 4\n    @classmethod\n"
            "    def shared(cls):\n        if cls._one is None:\n            cls._one = cls()\n"
            "        return cls._one\n",
            TESTS: "from @.code import Pool\ndef test_first(): assert Pool.shared()\n"
            "def test_hit(): assert Pool.shared().slots == 4\n",
        },
        [(CODE, "= 4", "= 5")],
    ),
    "cached_property": Case(
        {
            CODE: "import functools\nclass Site:\n    @functools.cached_property\n    def host(self):\n"
            "        return 'a'\nSITE = Site()\n",
            TESTS: "from @.code import SITE\ndef test_first(): assert SITE.host\n"
            "def test_hit(): assert SITE.host == 'a'\n",
        },
        [(CODE, "'a'", "'b'")],
    ),
    "cached_data": Case(
        {
            "@/zones.txt": "north",
            CODE: "import functools, pathlib\n@functools.cache\ndef zones():\n"
            "    return pathlib.Path(__file__).with_name('zones.txt').read_text()\ndef count():\n    return 1\n",
            TESTS: "from @.code import count, zones\ndef test_first(): assert zones()\n"
            "def test_hit(): assert zones() == 'north'\ndef test_spare(): assert count() == 1\n",
        },
        [("@/zones.txt", "north", "south")],
    ),
    "data_at_import": Case(
        {
            "@/motto.txt": "go",
            CODE: "import pathlib\nMOTTO = pathlib.Path(__file__).with_name('motto.txt').read_text()\nYEAR = 1\n",
            TESTS: "from @ import code\ndef test_hit(): assert code.MOTTO == 'go'\n"
            "def test_spare(): assert code.YEAR\n",
        },
        [("@/motto.txt", "go", "stop")],
    ),
    "template": Case(
        {
            "@/pages/hello.html": "Hi",
            CODE: "import jinja2, pathlib\n"
            "PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(pathlib.Path(__file__).parent / 'pages'))\n"
            "def page():\n    return PAGES.get_template('hello.html').render()\ndef title():\n    return 't'\n",
            TESTS: "from @.code import page, title\ndef test_first(): assert page()\n"
            "def test_hit(): assert page() == 'Hi'\ndef test_spare(): assert title()\n",
        },
        [("@/pages/hello.html", "Hi", "Ho")],
    ),
    "file_appears": Case(
        {
            CODE: "import pathlib\ndef is_off(name):\n"
            "    return pathlib.Path(__file__).with_name(name + '.off').exists()\n",
            TESTS: "from @.code import is_off\ndef test_hit(): assert not is_off('sh' + 'op')\n",
        },
        [("@/shop.off", None, "")],
    ),
    "file_goes": Case(
        {
            "@/parts/a.txt": "",
            "@/parts/b.txt": "",
            TESTS: "import os\ndef test_hit(): assert len(os.listdir('@/parts')) == 2\n"
            "def test_spare(): assert os.sep\n",
        },
        [("@/parts/b.txt", "", None)],
    ),
    "module_goes": Case(
        {
            "@/fast.py": "",
            CODE: "try:\n    import @.fast as engine\nexcept ImportError:\n    engine = None\ndef is_fast():\n"
            "    return engine is not None\n",
            TESTS: "from @.code import is_fast\ndef test_hit(): assert is_fast()\n",
        },
        [("@/fast.py", "", None)],
    ),
    "late_import": Case(
        {
            "@/late.py": "def greet():\n    return 1\n",
            TESTS: "def test_hit_first():\n    import @.late\ndef test_hit_second():\n    import @.late\n",
        },
        [("@/late.py", "def greet", "BROKEN = 1 / 0\ndef greet")],
    ),
    "registry": Case(
        {
            CODE: "SHAPES = {}\ndef shape(f):\n    SHAPES[f.__name__] = f\n    return f\n@shape\ndef dot():\n"
            "    return 0\n"
            "def shapes():\n    return sorted(SHAPES)\ndef unit():\n    return 1\n",
            TESTS: "from @ import code\ndef test_hit(): assert code.shapes() == ['dot']\n"
            "def test_spare(): assert code.unit()\n",
        },
        [(CODE, "def unit", "@shape\ndef ring():\n    return 1\ndef unit")],
    ),
    "import_for_effect": Case(
        {
            CODE: "CODECS = []\n",
            "@/zipped.py": "from @.code import CODECS\nCODECS.append('zip')\n",
            "@/api.py": "from @ import code\nimport @.zipped\ndef codecs():\n    return code.CODECS\n",
            TESTS: "from @.api import codecs\ndef test_hit(): assert codecs() == ['zip']\n",
        },
        [("@/api.py", "import @.zipped\n", "")],
    ),
    "subclass_hook": Case(
        {
            CODE: "class Tool:\n    kinds = []\n    def __init_subclass__(cls):\n        Tool.kinds.append(cls)\n"
            "class Saw(Tool):\n    pass\n",
            TESTS: "from @.code import Tool\ndef test_hit(): assert len(Tool.kinds) == 1\n",
        },
        [(CODE, "class Saw", "class Awl(Tool):\n    pass\nclass Saw")],
    ),
    "visitor": Case(
        {
            CODE: "class Walker:\n    def walk(self, kind):\n        return getattr(self, 'on_' + kind, list)()\n",
            TESTS: "from @.code import Walker\ndef test_hit(): assert Walker().walk('leaf') == []\n",
        },
        [(CODE, "    def walk", "    def on_leaf(self):\n        return [1]\n    def walk")],
    ),
    "new_operator": Case(
        {
            CODE: "class Bag:\n    pass\nclass Sack(Bag):\n    pass\nclass Box:\n    pass\n",
            TESTS: "from @.code import Box, Sack\ndef test_hit(): assert Sack()\ndef test_spare(): assert Box()\n",
        },
        [(CODE, "class Bag:\n    pass", "class Bag:\n    def __len__(self):\n        return 0")],
    ),
    "dataclass_field": Case(
        {
            CODE: "import dataclasses\n@dataclasses.dataclass\nclass Spot:\n    east: int\n",
            TESTS: "from @.code import Spot\ndef test_hit(): assert Spot(1)\n",
        },
        [(CODE, "    east: int\n", "    east: int\n    north: int\n")],
    ),
    "enum_member": Case(
        {
            CODE: "import enum\nclass Suit(enum.Enum):\n    CLUBS = 1\n",
            TESTS: "from @.code import Suit\ndef test_hit(): assert len(Suit) == 1\n",
        },
        [(CODE, "= 1\n", "= 1\n    HEARTS = 2\n")],
    ),
    "exception_base": Case(
        {
            CODE: "class Late(ValueError):\n    pass\ndef check():\n    raise Late\n",
            TESTS: "import pytest\nfrom @.code import check\ndef test_hit():\n    with pytest.raises(ValueError):\n"
            "        check()\n",
        },
        [(CODE, "ValueError", "KeyError")],
    ),
    "decorator": Case(
        {
            CODE: "def loud(f):\n    return lambda: f().upper()\n@loud\ndef word():\n    return 'a'\n",
            TESTS: "from @.code import word\ndef test_hit(): assert word() == 'A'\n",
        },
        [(CODE, "upper", "lower")],
    ),
    "patched_by_name": Case(
        {
            CODE: "def send():\n    return 1\n",
            TESTS: "from unittest import mock\ndef test_hit():\n    with mock.patch('@.code.send'):\n        pass\n",
        },
        [(CODE, "send", "post")],
    ),
    "new_pollution": Case(
        {
            CODE: "OPTIONS = {'fast': 0}\ndef merged(more):\n    options = dict(OPTIONS)\n    options.update(more)\n"
            "    return options\ndef is_fast():\n    return OPTIONS['fast']\n",
            TESTS: "from @.code import is_fast, merged\ndef test_first(): assert merged({'fast': 1})\n"
            "def test_hit(): assert not is_fast()\n",
        },
        [(CODE, "dict(OPTIONS)", "OPTIONS")],
    ),
    "class_fixture": Case(
        {
            CODE: "def connect():\n    return 'a'\n",
            TESTS: "import unittest\nfrom @.code import connect\nclass TestLink(unittest.TestCase):\n    @classmethod\n"
            "    def setUpClass(cls):\n        cls.link = connect()\n    def test_first(self):\n"
            "        assert self.link\n"
            "    def test_hit(self):\n        assert self.link == 'a'\ndef test_spare(): assert unittest\n",
        },
        [(CODE, "'a'", "'b'")],
    ),
    "fixture_override": Case(
        {
            "tests/@/conftest.py": "import pytest\n@pytest.fixture\ndef colour():\n    return 'red'\n",
            TESTS: "import pytest\ndef test_hit(colour): assert colour == 'red'\ndef test_spare(): assert pytest\n",
        },
        [(TESTS, "def test_hit", "@pytest.fixture\ndef colour():\n    return 'blue'\ndef test_hit")],
    ),
    "new_conftest": Case(
        {TESTS: "def test_hit(): assert 1\n"},
        [("tests/@/conftest.py", None, "import pytest\n@pytest.fixture(autouse=True)\ndef gate():\n    assert 0\n")],
    ),
    "parameters": Case(
        {
            CODE: "SIZES = {'small': 1}\n",
            TESTS: "import pytest\nfrom @.code import SIZES\n"
            "@pytest.mark.parametrize('n', SIZES.values(), ids=list(SIZES))\n"
            "def test_hit(n): assert n == 1\ndef test_spare(): assert pytest\n",
        },
        [(CODE, "1", "2")],
    ),
    "no_longer_skipped": Case(
        {
            CODE: "READY = False\n",
            TESTS: "import pytest\nfrom @.code import READY\n@pytest.mark.skipif(not READY, reason='later')\n"
            "def test_hit(): assert 0\n",
        },
        [(CODE, "False", "True")],
    ),
    "fresh_interpreter": Case(
        {
            CODE: "def work():\n    return 1\n",
            TESTS: "import concurrent.futures as f, multiprocessing\nfrom @.code import work\ndef test_hit():\n"
            "    with f.ProcessPoolExecutor(1, multiprocessing.get_context('spawn')) as pool:\n"
            "        assert pool.submit(work).result() == 1\n",
        },
        [(CODE, "1", "2")],
    ),
    "main_block": Case(
        {
            "@/tool.py": "if __name__ == '__main__':\n    print('a')\n",
            TESTS: "import runpy\ndef test_hit(capsys):\n    runpy.run_module('@.tool', run_name='__main__')\n"
            "    assert capsys.readouterr().out == 'a\\n'\n",
        },
        [("@/tool.py", "'a'", "'b'")],
    ),
    "computed_at_late_import": Case(
        {
            CODE: "def build():\n    return 1\n",
            "@/table.py": "from @.code import build\nTABLE = build()\n",
            TESTS: "def test_first():\n    from @ import table\ndef test_hit():\n    from @ import table\n"
            "    assert table.TABLE == 1\n",
        },
        [(CODE, "1", "2")],
    ),
    "shared_teardown": Case(
        {
            CODE: "def shut():\n    return True\n",
            TESTS: "import pytest\nfrom @.code import shut\n@pytest.fixture(scope='module')\ndef door():\n    yield\n"
            "    assert shut()\ndef test_needed(door): pass\ndef test_hit(): pass\n",
        },
        [(CODE, "True", "False")],
    ),
    "fixture_by_name": Case(
        {
            CODE: "def seeds():\n    return 1\n",
            TESTS: "import pytest\nfrom @.code import seeds\n@pytest.fixture(scope='module')\ndef field():\n"
            "    return seeds()\ndef test_first(field): pass\n"
            "def test_hit(request): assert request.getfixturevalue('field') == 1\n",
        },
        [(CODE, "1", "2")],
    ),
    "new_polluting_test": Case(
        {CODE: "FLAGS = {}\n", TESTS: "from @.code import FLAGS\ndef test_hit(): assert not FLAGS\n"},
        [("tests/@/test_a_@.py", None, "from @.code import FLAGS\ndef test_new(): FLAGS['a'] = 1\n")],
    ),
    "discovered_plugin": Case(
        {
            "@/addons/__init__.py": "",
            CODE: "FOUND = []\nclass Meta(type):\n    def __init__(cls, *parts):\n        FOUND.append(cls)\n"
            "class Addon(metaclass=Meta):\n    pass\n",
            "@/boot.py": "import importlib, pkgutil\nfrom @ import addons\ndef load():\n"
            "    for one in pkgutil.iter_modules(addons.__path__):\n"
            "        importlib.import_module('@.addons.' + one.name)\nload()\n",
            TESTS: "import @.boot\nfrom @.code import FOUND\ndef test_hit(): assert len(FOUND) == 1\n",
        },
        [("@/addons/more.py", None, "from @.code import Addon\nclass More(Addon):\n    pass\n")],
    ),
    "new_folder": Case(
        {TESTS: "import pathlib\ndef test_hit(): assert not list(pathlib.Path('@').joinpath('x' + 'y').glob('*'))\n"},
        [("@/xy/notes.md", None, "")],
    ),
    "source_as_text": Case(
        {
            CODE: "LIMIT = 1\n",
            TESTS: "def test_hit():\n    with open('@/code.py') as file:\n        assert 'TODO' not in file.read()\n",
        },
        [(CODE, "1", "1  # TODO")],
    ),
}


def placed(name, text):
    """A decorator's `@` is followed by a letter, and the package's never is."""
    return re.sub(r"@(?![a-z])", name, text)


def files_of(name):
    own = {f"{name}/__init__.py": ""} | CASES[name].files
    return {placed(name, path): placed(name, text).encode() for path, text in own.items()}


def apply(name, root):
    for path, old, new in CASES[name].edits:
        file = root / placed(name, path)
        if new is None:
            file.unlink()
        elif old is None:
            file.parent.mkdir(exist_ok=True)
            file.write_text(placed(name, new))
        else:
            assert placed(name, old) in file.read_text()
            file.write_text(file.read_text().replace(placed(name, old), new))
