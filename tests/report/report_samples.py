"""Reports for the tests of the report layer."""

import struct
import zlib

from hypothesis import strategies as st

from pytest_assertiva.evidence.mutants import Mutant, Mutation
from pytest_assertiva.evidence.report import Coverage, FileCoverage, Finding, Gate, Import, Report, Revision
from pytest_assertiva.evidence.requirements import LastRun, Quote, Requirement, Witness
from pytest_assertiva.evidence.run import Assertion, Attempt, Proof, Subtest, Test, Waiver
from pytest_assertiva.evidence.sections import (
    Cell,
    Code,
    Command,
    Diff,
    Headline,
    Image,
    NextStep,
    Paragraph,
    Section,
    Table,
)

FRAGMENTS = [
    "</script>",
    "<!--",
    "<b>",
    "\x1b[2J",
    "\n",
    "\r",
    "`",
    "```",
    "|",
    "\\",
    "[a](b)",
    "*a*",
    "# ",
    "&lt;",
    "漢",
]
ANY_TEXT = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=4), max_size=8).map("".join)
CART_PATH = "shop/cart.py"
CART = '''\
"""Prices for a cart."""

BULK = 10


def total(price, quantity):
    amount = price * quantity
    if quantity >= BULK:  # a tenth off
        amount -= amount // 10
    return amount


def remember(cart, store):
    store["cart"] = cart
    store["saved"] = True


def refund(amount):
    return -amount
'''


def report(**fields):
    base = {
        "version": "0.1.0",
        "project": "shop",
        "started": "2026-03-02T14:05:00+00:00",
        "duration": 1.24,
        "command": "pytest --assertiva",
    }
    return Report(**base | fields)


def recorded(name="test_total", outcome="passed", **fields):
    checks = [Assertion(path="tests/test_cart.py", line=8, kind="assert", runs=2)]
    attempt = Attempt(outcome=outcome, duration=0.004, assertions=checks, reach={CART_PATH: "580"}, observed=True)
    base = {"id": f"tests/test_cart.py::{name}", "path": "tests/test_cart.py", "line": 7, "attempts": [attempt]}
    return Test(outcome=outcome, **base | fields)


def finding(**fields):
    base = {
        "rule": "assertion-never-ran",
        "level": "false-green",
        "test": "tests/test_cart.py::test_bulk",
        "path": "tests/test_cart.py",
        "line": 41,
        "message": "This assertion never ran: the loop over `orders` had no items.",
        "fix": "Assert that `orders` is not empty before the loop.",
        "reproduce": "pytest --assertiva tests/test_cart.py::test_bulk",
        "code": 'def test_bulk(shop):\n    orders = shop.find("bulk")\n    for order in orders:\n'
        "        assert order.discount == 10\n",
        "code_line": 38,
    }
    return Finding(**base | fields)


def mutant(original=">=", replacement=">", source=CART, **fields):
    start = source.index(original)
    before, through = source[:start], source[: start + len(original)]
    base = {
        "id": f"m{start}",
        "path": CART_PATH,
        "line": before.count("\n") + 1,
        "column": len(before.rpartition("\n")[2]) + 1,
        "end_line": through.count("\n") + 1,
        "end_column": len(through.rpartition("\n")[2]) + 1,
        "operator": "boundary",
        "function": "total",
        "status": "survived",
    }
    return Mutant(original=original, replacement=replacement, **base | fields)


def mutated(*mutants, source=CART, **fields):
    mutation = Mutation(targets=["shop"], mutants=list(mutants), duration=2.5, **fields)
    return report(tests=[recorded()], mutation=mutation, sources={CART_PATH: source})


def every_status():
    ran = [f"tests/test_cart.py::test_total[{number}]" for number in range(5)]
    body = 'store["cart"] = cart\n    store["saved"] = True'
    return [
        mutant(tests=ran, reached_by=25, missing="A test in which `quantity` equals `BULK`."),
        mutant(body, "pass", operator="body", function="remember", tests=ran[:1], reached_by=1),
        mutant("-amount", "amount", operator="arithmetic", function="refund", status="no-coverage"),
        mutant("*", "/", operator="arithmetic", status="killed", killed_by=ran[0], cached=True),
        mutant("-=", "+=", operator="arithmetic", status="timeout", reason="It ran for 20 times its usual time."),
        mutant("10", "11", operator="constant", status="inconclusive", reason="Its only killer is flaky."),
        mutant("//", "*", operator="arithmetic", status="not-run", reason="The time budget ran out."),
    ]


def requirement(text="PAY-7"):
    quote = Quote(path="cart.py", line=2, text=text)
    run = LastRun(started="2026-01-02T03:04:05+00:00", outcome="passed", commit="a" * 40)
    quotes = dict.fromkeys(("assertions", "reaches", "caught", "missed"), (quote,))
    witness = Witness(test=text, standing="catching", code=quote, findings=[text], last_run=run, **quotes)
    return Requirement(id=text, standing="not-run", tests=[witness, Witness(test="other", standing="not-run")])


def full_report():
    """Has something in every part of the page."""
    caught = {"path": CART_PATH, "line": 10, "original": "return amount", "replacement": "return amount + 1"}
    retried = [
        Attempt(outcome="failed", failure="E   assert 3 == 4", subtests=[Subtest(name="i=1", outcome="failed")]),
        Attempt(outcome="passed", examples=100, effects=["process"], observed=True),
    ]
    tests = [
        *(recorded(f"test_total[{n}]", proof=Proof(verdict="proven", tried=1, **caught)) for n in range(30)),
        recorded("test_bulk", proof=Proof(verdict="unproven", tried=6, exhausted=True)),
        recorded("test_smoke", proof=Proof(verdict="crash-only", tried=4, **caught), waivers=[Waiver(reason="Smoke")]),
        recorded("test_retry", flaky=True, attempts=retried, markers=["flaky"], proof=Proof(verdict="not-run")),
        recorded("test_windows", "skipped"),
    ]
    findings = [
        finding(),
        finding(line=58, test="tests/test_cart.py::test_tax", message="The failure is swallowed.", known=True),
        finding(rule="sleep", level="weak", provenance="inferred", line=70, message="It waits with `time.sleep`."),
        finding(rule="untested", level="gap", test=None, path=CART_PATH, line=18, message="No test runs `refund`."),
        finding(rule="retry", level="note", line=90, message="It passed only on a retry."),
        finding(rule="no-check", line=99, message="No check ran.", waived="Not raising is the point"),
    ]
    cart = FileCoverage(
        path=CART_PATH,
        executed=[3, 6, 7, 8, 9, 10, 13, 14, 15, 18],
        missing=[19],
        branches=2,
        branches_missed=1,
        partial=[8],
        tests_by_line={7: 31, 8: 31, 9: 25, 10: 31, 14: 1, 15: 1},
    )
    return report(
        requirements=[requirement()],
        tests=tests,
        findings=findings,
        revision=Revision(commit="3f9c2d71a8be4455", branch="main"),
        environment={"Python": "3.12.4", "pytest": "9.0.1"},
        coverage=Coverage(files=[cart], unmeasured=["shop/native.py"]),
        mutation=Mutation(targets=["shop"], mutants=every_status(), duration=2.5, notes=["Tests share a port."]),
        gates=[Gate(on="false-green", failed=True, reason="2 false greens."), Gate(on="gap", failed=False, reason="")],
        imports=[Import(path="results.xml", format="junit", counts={"passed": 4, "failed": 0, "skipped": 1})],
        sources={CART_PATH: CART},
    )


def png(width, height):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xa0" * width) * height)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def command_report(**fields):
    """From a command that ran no suite, with every kind of block."""
    rows = [
        ["`tests/test_cart.py::test_bulk`", Cell(text="passes without the change", tone="bad"), "It has no check."],
        ["`tests/test_cart.py::test_total`", Cell(text="fails without the change", tone="good"), ""],
    ]
    patch = "--- a/shop/cart.py\n+++ b/shop/cart.py\n@@ -7,2 +7,2 @@\n amount = 0\n-if n > BULK:\n+if n >= BULK:\n"
    blocks = [
        Paragraph(text="Each new test ran against `main`."),
        Table(columns=["Test", "Verdict", "Why"], rows=rows),
        Diff(text=patch),
        Code(text="def refund(amount):\n    return -amount\n", path=CART_PATH, line=18),
        Image.of(png(320, 60), "The cart page"),
        Paragraph(text="The base has local changes.", tone="warn"),
        Command(text="assertiva verify --base main"),
    ]
    base = {
        "headline": Headline(text="The tests are not evidence for this change", tone="bad"),
        "next_step": NextStep(text="Make `test_bulk` fail without the change.", command="pytest -k test_bulk"),
        "sections": [
            Section(title="New tests", summary="1 of 2 passes without the change.", tone="bad", blocks=blocks),
            Section(title="Old tests", summary="None was weakened.", tone="good"),
            Section(title="CI", summary="Not read.", tone="unknown", blocks=[Code(text="on: push")], folded=True),
        ],
    }
    return report(**base | fields)


def saying_everywhere(text):
    """The text is in each kind of place where users' words can be."""
    blocks = [
        Paragraph(text=text),
        Table(columns=[text, "B"], rows=[[text, Cell(text=text, tone="bad")]]),
        Code(text=text, path=text, line=1),
        Diff(text=text),
        Image.of(png(1, 1), text),
        Command(text=text),
    ]
    words = dict.fromkeys(["rule", "test", "path", "message", "fix", "reproduce", "code"], text)
    survivor = mutant(replacement=text, function=text, missing=text, tests=[text], path=text)
    return report(
        requirements=[requirement(text)],
        project=text,
        command=text,
        incomplete=[text],
        environment={"Python": text},
        headline=Headline(text=text, tone="bad"),
        next_step=NextStep(text=text, command=text),
        sections=[Section(title=text, summary=text, tone="bad", blocks=blocks)],
        tests=[recorded(text, attempts=[Attempt(outcome="failed", failure=text)], markers=[text])],
        findings=[finding(**words), finding(waived=text)],
        mutation=Mutation(targets=[text], mutants=[survivor], notes=[text]),
        gates=[Gate(on=text, failed=True, reason=text)],
        imports=[Import(path=text, format=text, counts={"passed": 1})],
        sources={CART_PATH: text},
    )
