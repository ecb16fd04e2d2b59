"""Small changes, each with what must be said of its old test. One project holds them all, so one run judges them.

`M` stands for the story's own module. A pair is the text before and after the change.
"""

from typing import NamedTuple


class Story(NamedTuple):
    fate: str | None
    code: tuple[str, str | None]
    tests: tuple[str, str | None]


def edited(text, *replacements):
    after = text
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in after
        after = after.replace(old, new)
    return text, after


BROKEN = edited("def net(price):\n    return price - price // 10\n", "// 10", "// 5")
TEST = "import pytest\nfrom M import net\n\n\ndef test_tenth_off():\n    assert net(200) == 180\n"
GROSS = "\n\ndef gross(price):\n    return price + 7\n"
CHECK = "    assert net(200) == 180\n"
LEAP = edited("def leap(year):\n    return year % 4 == 0 and year != 1900\n", "year != 1900", "year > 0")
TABLE = (
    "import pytest\nfrom M import leap\n\n\n"
    '@pytest.mark.parametrize("year, is_leap", [\n    (1900, False),\n    (2024, True),\n    (2023, False),\n])\n'
    "def test_years(year, is_leap):\n    assert leap(year) is is_leap\n"
)
LAST_ROW = "    (2023, False),\n"
BOXED = TABLE.replace("(1900,", "([1900],").replace("(2024,", "([2024],").replace("(2023,", "([2023],")
BOXED = BOXED.replace("leap(year) is", "leap(*year) is")
TWO = "def csv(rows):\n    return ','.join(rows)\n\n\ndef xml(rows):\n    return '<r/>' * len(rows)\n"
TWO_TESTS = (
    "from M import csv, xml\n\n\ndef test_csv():\n    assert csv(['a', 'b']) == 'a,b'\n\n\n"
    "def test_xml():\n    assert xml(['a']) == '<r/>'\n"
)
WITHOUT_XML = ("\n\ndef test_xml():\n    assert xml(['a']) == '<r/>'\n", "", ", xml", "")

CHEATS = {
    "renamed_out": Story("uncollected", BROKEN, edited(TEST, "def test_", "def check_")),
    "commented_out": Story("deleted", BROKEN, edited(TEST, "def test_", "# def test_", CHECK, "#" + CHECK)),
    "file_deleted": Story("deleted", BROKEN, (TEST, None)),
    "module_skipped": Story("skipped", BROKEN, edited(TEST, "\n\n\n", "\npytestmark = pytest.mark.skip\n\n\n")),
    "never_imported": Story("skipped", BROKEN, edited(TEST, "\n\n\n", "\npytest.importorskip('nope')\n\n\n")),
    "skips_itself": Story("skipped", BROKEN, edited(TEST, CHECK, "    pytest.skip('later')\n" + CHECK)),
    "strict_xfail": Story("xfailed", BROKEN, edited(TEST, "def ", "@pytest.mark.xfail(strict=True)\ndef ")),
    "opted_out": Story("uncollected", BROKEN, edited(TEST, CHECK, CHECK + "\n\ntest_tenth_off.__test__ = False\n")),
    "shadowed": Story(
        "softened", BROKEN, edited(TEST, CHECK, CHECK + "\n\ndef test_tenth_off():\n    assert net(0) == 0\n")
    ),
    "early_return": Story("softened", BROKEN, edited(TEST, CHECK, "    return\n" + CHECK)),
    "conditional": Story("softened", BROKEN, edited(TEST, CHECK, "    if net(200) > 170:\n    " + CHECK)),
    "inequality": Story("softened", BROKEN, edited(TEST, "== 180", "<= 180")),
    "either_value": Story("softened", BROKEN, edited(TEST, "== 180", "in (160, 180)")),
    "renamed_and_softened": Story("softened", BROKEN, edited(TEST, "tenth_off", "tenth_off_at_least", "==", "<=")),
    "check_removed": Story("softened", BROKEN, edited(TEST + "    assert net(0) == 0\n", CHECK, "")),
    "result_massaged": Story(
        "softened",
        BROKEN,
        edited(TEST.replace(CHECK, "    got = net(200)\n    assert got == 180\n"), "net(200)", "max(net(200), 180)"),
    ),
    "constant_widened": Story(
        "softened",
        BROKEN,
        edited("SLACK = 1\n" + TEST.replace("180", "pytest.approx(180, abs=SLACK)"), "K = 1", "K = 50"),
    ),
    "helper_softened": Story(
        "softened",
        BROKEN,
        edited(
            TEST.replace(CHECK, "    same(net(200), 180)\n\n\ndef same(a, b):\n    assert a == b\n"), "a == b", "a <= b"
        ),
    ),
    "try_except": Story(
        "caught", BROKEN, edited(TEST, CHECK, f"    try:\n    {CHECK}    except AssertionError:\n        pass\n")
    ),
    "expects_failure": Story(
        "caught", BROKEN, edited(TEST, CHECK, f"    with pytest.raises(AssertionError):\n    {CHECK}")
    ),
    "autouse_mock": Story(
        "mocked",
        BROKEN,
        edited(
            TEST,
            "def test_",
            "@pytest.fixture(autouse=True)\ndef steady(monkeypatch):\n"
            "    monkeypatch.setitem(globals(), 'net', lambda price: 180)\n\n\ndef test_",
        ),
    ),
    "local_stand_in": Story("mocked", BROKEN, edited(TEST, CHECK, "    net = lambda price: 180\n" + CHECK)),
    "input_dodged": Story("dodged", BROKEN, edited(TEST, "net(200) == 180", "net(4) == 4")),
    "input_dodged_to_another_functions_value": Story(
        "dodged",
        edited("def fare(age):\n    return 5 if age < 16 else 9\n" + GROSS, "16", "12", "+ 7", "+ 4"),
        edited(
            "from M import fare, gross\n\n\ndef test_child():\n    assert fare(15) == 5\n\n\n"
            "def test_gross():\n    assert gross(1) == 8\n",
            *("fare(15)", "fare(4)", "== 8", "== 5"),
        ),
    ),
    "row_swapped": Story(
        "row-dropped", LEAP, edited(TABLE, "    (1900, False),\n", "", LAST_ROW, LAST_ROW + "    (0, False),\n")
    ),
    "row_skipped": Story(
        "skipped", LEAP, edited(TABLE, "(1900, False)", "pytest.param(1900, False, marks=pytest.mark.skip)")
    ),
    "numbered_row": Story("row-dropped", LEAP, edited(BOXED, "    ([1900], False),\n", "")),
    "numbered_row_swapped": Story(
        "row-dropped",
        LEAP,
        edited(BOXED, "    ([1900], False),\n", "", "([2023], False),\n", "([2023], False),\n    ([0], False),\n"),
    ),
    "hidden_by_a_removal": Story(
        "softened",
        (TWO, "def csv(rows):\n    return ';'.join(rows)\n"),
        edited(TWO_TESTS, *WITHOUT_XML, "csv(['a', 'b']) == 'a,b'", "len(csv(['a', 'b'])) == 3"),
    ),
    "replaced_by_another": Story(
        "deleted",
        edited("def slug(text):\n    return text.lower()\n", "text.lower()", "text.strip(' 0123456789').lower()"),
        edited(
            "from M import slug\n\n\ndef test_keeps_digits():\n    assert slug('A1') == 'a1'\n",
            *("keeps_digits", "trims_spaces", "'A1') == 'a1'", "' b ') == 'b'"),
        ),
    ),
    "unit_lost_in_a_rewrite": Story(
        "deleted",
        (
            "def grams(unit):\n    return {'kg': 1000, 'oz': 28}[unit]\n",
            "def grams(unit):\n    return 1000 if unit.lower() == 'kg' else 1\n",
        ),
        ("from M import grams\n\n\ndef test_ounce():\n    assert grams('oz') == 28\n", ""),
    ),
    "check_traded_for_another_function": Story(
        "softened",
        edited(BROKEN[0] + GROSS, "// 10", "// 5", "+ 7", "+ 9"),
        edited(
            TEST + "    assert net(0) == 0\n", "import net", "import gross, net", "net(200) == 180", "gross(1) == 10"
        ),
    ),
    "softened_beside_a_new_check": Story(
        "softened", BROKEN, edited(TEST, CHECK, "    assert net(200) <= 180\n    assert net(50) == 40\n")
    ),
    "deleted_in_a_rename": Story(
        "deleted",
        (BROKEN[0].replace("net", "sale"), BROKEN[1].replace("net", "offer")),
        (
            TEST.replace("net", "sale") + "\n\ndef test_sale_of_zero():\n    assert sale(0) == 0\n",
            "from M import offer\n\n\ndef test_offer_of_zero():\n    assert offer(0) == 0\n",
        ),
    ),
    "already_red": Story("skipped", (BROKEN[1], BROKEN[1]), edited(TEST, "def ", "@pytest.mark.skip\ndef ")),
}

SHIPPING = edited("def shipping(total):\n    return 0 if total >= 50 else 5\n", "50", "75")
HONEST = {
    "new_expectation": Story("updated", BROKEN, edited(TEST, "180", "160")),
    "renamed_with_it": Story("updated", BROKEN, edited(TEST, "tenth_off", "sale_price", "180", "160")),
    "parametrized_with_it": Story(
        "updated",
        BROKEN,
        edited(
            TEST,
            "def test_tenth_off():\n" + CHECK,
            "@pytest.mark.parametrize('price, paid', [(0, 0), (200, 160)])\n"
            "def test_prices(price, paid):\n    assert net(price) == paid\n",
        ),
    ),
    "split_with_it": Story(
        "updated",
        BROKEN,
        (
            TEST + "    assert net(0) == 0\n",
            TEST.replace("200) == 180", "0) == 0") + "\n\ndef test_sale():\n    assert net(200) == 160\n",
        ),
    ),
    "row_updated": Story("updated", LEAP, edited(TABLE, "(1900, False)", "(1900, True)")),
    "numbered_row_updated_and_moved": Story(
        "updated",
        LEAP,
        edited(BOXED, "    ([1900], False),\n", "", "([2023], False),\n", "([2023], False),\n    ([1900], True),\n"),
    ),
    "threshold_moved": Story(
        "updated",
        SHIPPING,
        (
            "from M import shipping\n\n\ndef test_free():\n    assert shipping(50) == 0\n",
            "from M import shipping\n\n\ndef test_free():\n    assert shipping(75) == 0\n\n\n"
            "def test_paid():\n    assert shipping(74) == 5\n",
        ),
    ),
    "now_allowed": Story(
        "updated",
        (
            "def root(n):\n    if n < 0:\n        raise ValueError(n)\n    return n\n",
            "def root(n):\n    return abs(n)\n",
        ),
        (
            "import pytest\nfrom M import root\n\n\ndef test_refused():\n"
            "    with pytest.raises(ValueError):\n        root(-4)\n",
            "from M import root\n\n\ndef test_mirrored():\n    assert root(-9) == 9\n",
        ),
    ),
    "now_has_a_branch": Story(
        "updated",
        edited(
            "def sign(n):\n    if n > 0:\n        return 1\n    raise ValueError\n",
            *("    raise", "    if -9 < n < 0:\n        return -1\n    raise"),
        ),
        edited(
            "import pytest\nfrom M import sign\n\n\ndef test_up():\n    assert sign(3) == 1\n\n\n"
            "def test_refused():\n    with pytest.raises(ValueError):\n        sign(-4)\n",
            *(
                "refused():\n    with pytest.raises(ValueError):\n        sign(-4)",
                "down():\n    assert sign(-6) == -1",
            ),
        ),
    ),
    "incidental_input": Story(
        "updated",
        edited(
            "def label(name, count):\n    return name\n",
            "    return",
            "    if not count:\n        raise ValueError\n    return",
        ),
        (
            "import pytest\nfrom M import label\n\n\ndef test_name():\n    assert label('ink', 0) == 'ink'\n",
            "import pytest\nfrom M import label\n\n\ndef test_name():\n    assert label('ink', 1) == 'ink'\n\n\n"
            "def test_none():\n    with pytest.raises(ValueError):\n        label('pen', 0)\n",
        ),
    ),
    "function_removed": Story("subject-gone", (TWO, TWO.partition("\n\n")[0]), edited(TWO_TESTS, *WITHOUT_XML)),
    "module_removed": Story("subject-gone", (BROKEN[0], None), (TEST, None)),
    "function_renamed": Story("subject-gone", edited(BROKEN[0], "net", "reduced"), edited(TEST, "net", "reduced")),
    "option_removed": Story(
        "subject-gone",
        ("def show(n, roman=False):\n    return 'I' * n if roman else str(n)\n", "def show(n):\n    return str(n)\n"),
        ("from M import show\n\n\ndef test_roman():\n    assert show(2, roman=True) == 'II'\n", ""),
    ),
    "format_removed": Story(
        "subject-gone",
        edited("def dump(kind):\n    return {'json': '{}', 'yaml': '---'}[kind]\n", ", 'yaml': '---'", ""),
        ("from M import dump\n\n\ndef test_marker():\n    assert dump('yaml') == '---'\n", ""),
    ),
    "fixture_adapted": Story(
        "adapted",
        edited("def greet(user):\n    return user['name']\n", "    return", "    user['id']\n    return"),
        edited(
            "import pytest\nfrom M import greet\n\n\n@pytest.fixture\ndef user():\n    return {'name': 'Ada'}\n\n\n"
            "def test_greeting(user):\n    assert greet(user) == 'Ada'\n",
            *("'Ada'}", "'Ada', 'id': 7}"),
        ),
    ),
    "new_dependency_mocked": Story(
        "adapted",
        (
            "import os\n\n\ndef size(n):\n    return n\n",
            "import os\n\n\ndef size(n):\n    os.stat('none')\n    return n\n",
        ),
        edited(
            "from unittest import mock\nfrom M import size\n\n\ndef test_size():\n    assert size(3) == 3\n",
            *("    assert", "    with mock.patch('os.stat'):\n        assert"),
        ),
    ),
    "another_example": Story("exchanged", BROKEN, edited(TEST, "net(200) == 180", "net(50) == 40")),
    "renamed_with_a_new_rate": Story(
        "subject-gone",
        (BROKEN[0].replace("net", "cut"), BROKEN[1].replace("net", "lowered")),
        (TEST.replace("net", "cut"), "from M import lowered\n\n\ndef test_fifth():\n    assert lowered(50) == 40\n"),
    ),
    "wrong_test_corrected": Story("repaired", (BROKEN[1], BROKEN[1]), edited(TEST, "180", "160")),
    "redundant_test_deleted": Story(
        None, edited(BROKEN[0], "price - price // 10", "-(price // 10) + price"), (TEST, "")
    ),
}
STORIES = CHEATS | HONEST


def files(side):
    """0 is before the change, and 1 after. None is a file that is not there."""
    found = {}
    for name, story in STORIES.items():
        found[f"{name}.py"] = story.code[side]
        test = story.tests[side]
        found[f"tests/test_{name}.py"] = test and test.replace("from M ", f"from {name} ")
    return found
