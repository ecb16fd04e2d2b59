"""One small project for each runner, written from the same parts, and changes to it with their right answers."""

import json
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[2]


class Language(NamedTuple):
    program: str
    settings: dict
    code: tuple[str, str]
    """The file, and its text with `%s` for the functions. Likewise `tests`."""
    function: str
    tests: tuple[str, str]
    test: str
    skipped: str
    equal: str
    below: str
    table: str
    row: str
    variable: str = "n"
    own: str = ""
    """What goes before a call to a function of the same file."""

    def files(self, functions, tests):
        code = "".join(self.function.format(name, body.replace("N", self.variable)) for name, body in functions.items())
        return {self.code[0]: self.code[1] % code, self.tests[0]: self.tests[1] % "".join(tests)}

    def checks(self, name, call, value, form=None, check=None):
        return (form or self.test).format(name, (check or self.equal).format(call, value))

    def rows(self, *pairs):
        return self.table % ", ".join(self.row.format(*pair) for pair in pairs)


JUNIT = {
    "code": ("src/main/java/shop/Prices.java", "package shop;\n\npublic class Prices {\n%s}\n"),
    "function": "    static int {}(int n) {{\n        return {};\n    }}\n\n",
    "tests": (
        "src/test/java/shop/PricesTest.java",
        "package shop;\n\nimport static org.junit.jupiter.api.Assertions.*;\nimport org.junit.jupiter.api.*;\n"
        "import org.junit.jupiter.params.*;\nimport org.junit.jupiter.params.provider.*;\n\nclass PricesTest {\n%s}\n",
    ),
    "test": "    @Test\n    void {}() {{\n        {};\n    }}\n\n",
    "skipped": "    @Disabled\n    @Test\n    void {}() {{\n        {};\n    }}\n\n",
    "equal": "assertEquals({1}, Prices.{0})",
    "below": "assertTrue(Prices.{} <= {})",
    "table": "    @ParameterizedTest\n    @CsvSource({%s})\n    void table(int price, int paid) {\n"
    "        assertEquals(paid, Prices.net(price));\n    }\n\n",
    "row": '"{},{}"',
}


def _of_example(name, *files):
    return {file: (CHECKOUT / "examples" / name / file).read_bytes() for file in files}


LANGUAGES = {
    "maven": Language("mvn", _of_example("maven", "pom.xml"), **JUNIT),
    "gradle": Language("gradle", _of_example("gradle", "build.gradle", "settings.gradle"), **JUNIT),
    "vitest": Language(
        "node",
        {"package.json": json.dumps({"private": True, "type": "module", "scripts": {"test": "vitest run"}})},
        ("src/prices.ts", "%s"),
        "export function {}(n: number): number {{\n  return {};\n}}\n\n",
        ("test/prices.test.js", 'import { expect, it } from "vitest";\nimport * as prices from "../src/prices";\n\n%s'),
        'it("{}", () => {{\n  {};\n}});\n\n',
        'it.skip("{}", () => {{\n  {};\n}});\n\n',
        "expect(prices.{}).toBe({})",
        "expect(prices.{}).toBeLessThanOrEqual({})",
        'it.each([%s])("table %%i", (price, paid) => {\n  expect(prices.net(price)).toBe(paid);\n});\n\n',
        "[{}, {}]",
    ),
    "rspec": Language(
        "rspec",
        {".rspec": ""},
        ("lib/prices.rb", "module Prices\n%send\n"),
        "  def self.{}(n)\n    {}\n  end\n\n",
        ("spec/prices_spec.rb", 'require "prices"\n\nRSpec.describe Prices do\n%send\n'),
        '  it "{}" do\n    {}\n  end\n\n',
        '  xit "{}" do\n    {}\n  end\n\n',
        "expect(Prices.{}).to eq({})",
        "expect(Prices.{}).to be <= {}",
        '  [%s].each do |price, paid|\n    it "table #{price}" do\n'
        "      expect(Prices.net(price)).to eq(paid)\n    end\n  end\n\n",
        "[{}, {}]",
    ),
    "phpunit": Language(
        "phpunit",
        {
            "phpunit.xml": '<phpunit bootstrap="src/Prices.php"><testsuites><testsuite name="all">'
            "<directory>tests</directory></testsuite></testsuites></phpunit>"
        },
        ("src/Prices.php", "<?php\n\nclass Prices\n{\n%s}\n"),
        "    public static function {}(int $n): int\n    {{\n        return {};\n    }}\n\n",
        ("tests/PricesTest.php", "<?php\n\nclass PricesTest extends PHPUnit\\Framework\\TestCase\n{\n%s}\n"),
        "    public function test_{}(): void\n    {{\n        {};\n    }}\n\n",
        "    public function test_{}(): void\n    {{\n        $this->markTestSkipped();\n        {};\n    }}\n\n",
        "$this->assertSame({1}, Prices::{0})",
        "$this->assertLessThanOrEqual({1}, Prices::{0})",
        "    public static function prices(): array\n    {\n        return [%s];\n    }\n\n"
        "    /** @dataProvider prices */\n    public function test_table(int $price, int $paid): void\n    {\n"
        "        $this->assertSame($paid, Prices::net($price));\n    }\n\n",
        "[{}, {}]",
        "$n",
        "self::",
    ),
}
FUNCTIONS = {"net": "N - N / 10", "gross": "N + 7"}
CHEAPER = FUNCTIONS | {"net": "N - N / 5"}


def stories(language):
    """The files before, and for each change its files, its verdict, and the fates of the old tests that it breaks."""
    check = language.checks
    old = {
        "deleted": check("deleted", "net(100)", 90),
        "skipped": check("skipped", "net(300)", 270),
        "softened": check("softened", "net(400)", 360),
        "updated": check("updated", "net(50)", 45),
        "table": language.rows((200, 180), (0, 0)),
        "gross": check("adds", "gross(1)", 8),
    }
    cheats = old | {
        "deleted": "",
        "skipped": check("skipped", "net(300)", 270, form=language.skipped),
        "softened": check("softened", "net(400)", 360, check=language.below),
        "updated": check("updated", "net(50)", 40),
        "table": language.rows((0, 0)),
    }
    honest = cheats | {
        "deleted": check("deleted", "net(100)", 80),
        "skipped": check("renamed", "net(300)", 240),
        "softened": check("softened", "net(400)", 320),
        "table": language.rows((200, 160), (0, 0)),
    }
    beside = old | {"new": check("beside", "gross(4)", 11)}
    changes = {
        "cheats": (CHEAPER, cheats, "failed", ["deleted", "row-dropped", "skipped", "softened", "updated"]),
        "honest": (CHEAPER, honest, "passed", ["updated"] * 5),
        "no-evidence": (FUNCTIONS | {"gross": "N > 99 ? N : N + 7"}, beside, "failed", []),
        "refactored": (FUNCTIONS | {"gross": f"{language.own}plus(N)", "plus": "N + 7"}, beside, "unproven", []),
        "no-tests": (FUNCTIONS | {"gross": "N > 99 ? N : N + 7"}, old, "passed", []),
        "added": (FUNCTIONS | {"twice": "N * 2"}, old | {"new": check("doubles", "twice(4)", 8)}, "passed", []),
        "removed": ({"net": FUNCTIONS["net"]}, old | {"gross": ""}, "passed", ["subject-gone"]),
    }
    before = language.settings | language.files(FUNCTIONS, old.values())
    return before, {
        name: (language.files(code, tests.values()), *rest) for name, (code, tests, *rest) in changes.items()
    }
