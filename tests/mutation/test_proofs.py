import pytest

SHOP = {
    "shop.py": """
        def total(prices):
            return sum(prices) + 5

        def first(prices):
            return prices[0]

        def distance(a, b):
            return max(a, b) * 3

        def tidy(name):
            return name.strip()

        def left(stock, taken):
            return max(0, stock - taken)

        def checked(x):
            assert x > 0
    """,
    "test_shop.py": """
        import unittest
        import pytest, shop
        made = []

        def test_exact():
            assert shop.total([1, 2]) == 8

        def test_raises():
            with pytest.raises(IndexError):
                shop.first([])

        def test_only_runs():
            shop.first([1])

        def test_trips_the_codes_own_assert():
            shop.checked(1)

        def test_runs_no_code():
            assert len("ab") == 2

        def test_prepares():
            made.append(4)

        def test_needs_the_last():
            assert shop.total(made) == 9

        def test_total_of_a_basket():
            basket = [1, 2]
            expected = shop.total(list(basket))
            assert shop.total(basket) == expected

        def test_spaces_do_not_count():
            assert shop.tidy(" a") == shop.tidy("a")

        def test_distance_is_positive():
            assert shop.distance(1, 2) >= 0

        def test_stock_stops_at_zero():
            assert shop.left(1, 5) >= 0

        class Cases(unittest.TestCase):
            def test_in_a_case(self):
                self.assertEqual(shop.total([1, 2]), 8)

            def test_case_stops_at_zero(self):
                self.assertGreaterEqual(shop.left(1, 5), 0)

            def test_case_only_runs(self):
                shop.first([1])

        def test_red():
            assert shop.total([]) == 0
    """,
}


@pytest.fixture(scope="module")
def proved(make_project):
    return make_project(SHOP).run("--assertiva-prove")


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("test_exact", "proven"),
        ("test_raises", "proven"),
        ("test_needs_the_last", "proven"),
        ("test_spaces_do_not_count", "proven"),
        ("test_stock_stops_at_zero", "proven"),
        ("test_in_a_case", "proven"),
        ("test_case_stops_at_zero", "proven"),
        ("test_case_only_runs", "crash-only"),
        ("test_only_runs", "crash-only"),
        ("test_trips_the_codes_own_assert", "crash-only"),
        ("test_runs_no_code", "unproven"),
    ],
)
def test_each_green_test_gets_its_verdict(proved, name, verdict):
    assert proved.test(name)["proof"]["verdict"] == verdict


def test_a_proof_names_the_break_and_a_red_test_has_none(proved):
    proof = proved.test("test_exact")["proof"]
    assert (proof["path"], proof["line"]) == ("shop.py", 2)
    assert not proved.test("test_red").get("proof")


def test_a_suspicion_becomes_a_finding_only_if_no_break_is_caught(proved):
    rules = ("expected-from-subject", "bound-always-holds")
    found = {
        (f["rule"], f["test"].partition("::")[2], f["provenance"])
        for f in proved.report["findings"]
        if f["rule"] in rules
    }
    assert found == {
        ("expected-from-subject", "test_total_of_a_basket", "observed"),
        ("bound-always-holds", "test_distance_is_positive", "observed"),
    }
