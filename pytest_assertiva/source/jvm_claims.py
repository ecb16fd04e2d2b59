"""What one chain of calls claims, in JUnit, TestNG, AssertJ, Truth, Hamcrest, Mockito, MockK, kotlin.test or Kotest."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from pytest_assertiva.source.facts import Certainty, Check
from pytest_assertiva.source.jvm_syntax import Code

BROAD_EXCEPTIONS = frozenset({"Exception", "Throwable"})
EXPECTS = re.compile(r"assert(?:Throws|Fails|ThatThrownBy)|expectThrows|should(?:Throw|Fail)|catchThrowable")

_CHECK = re.compile(
    r"(?:assert|verify|coVerify|expect|andExpect|should|must|confirmVerified)(?![a-z])|fail(?:Because\w+)?$"
    r"|until(?:Asserted)?$|checkThat$|test(?:All|Equals|Constructor)"
)
_MATCHER = re.compile(r"(?:is|has|doesNot)[A-Z]|contains|matches|satisfies|statusCode$|body$")
_FLUENT = frozenset({"assertThat", "assertThatCode", "assertThatExceptionOfType", "assertWithMessage", "expectThat"})
_DESCRIPTIONS = frozenset(
    {"as", "describedAs", "withFailMessage", "overridingErrorMessage", "usingRecursiveComparison", "that"}
    | {"ignoringFields", "usingComparator"}
)
_EQUALITIES = frozenset(
    {"assertEquals", "assertSame", "assertArrayEquals", "assertIterableEquals", "assertContentEquals"}
    | {"isEqualTo", "isSameAs", "shouldBe", "shouldBeEqualTo", "shouldEqual"}
)
_TRUTHS = {"assert": "true", "assertTrue": "true", "isTrue": "true", "assertFalse": "false", "isFalse": "false"}
_EXISTENCE = frozenset({"assertNotNull", "isNotNull", "shouldNotBeNull", "notNullValue"})
_SIZES = frozenset({"size", "length", "count"})


@dataclass(frozen=True)
class Setting:
    """What the file around a check says."""

    own_names: Collection[str]
    imports: str

    @property
    def has_message_last(self) -> bool:
        """JUnit 4 takes the message first. Every other library takes it last."""
        return not re.search(r"org\.junit\.(?:Assert\b|\*)|junit\.framework", self.imports)


def is_unfinished(chain: list[Code], setting: Setting) -> bool:
    """Whether a statement opens a check and never says what to check."""
    first = chain[0]
    if first.name in setting.own_names or len(first.parts) != 1:
        return False
    if first.name == "verify":
        is_mockitos = "mockito" in setting.imports and (not first.receiver or first.receiver.name == "Mockito")
        return is_mockitos and len(chain) == 1 and first.parts[0].kind == "name"
    is_known = re.search("assertj|truth|assertk|strikt", setting.imports) and first.name in _FLUENT
    return bool(is_known) and all(call.name in _DESCRIPTIONS for call in chain[1:])


def claim_of(code: Code, setting: Setting, stubs: Collection[str], stands_alone: bool = True) -> Check | None:
    """`stubs` are the texts of the calls whose results the test has fixed."""
    chain = code.chain()
    if any(call.name == "then" and not call.parts for call in chain[:-1]):
        return Check("assert", code.line, code.node.start_point[1], code.end_line)
    # `then(x).isEqualTo(1)`, `expect.that(x).isTrue()` and whatever else opens a subject.
    is_fluent = len(chain) > 1 and (chain[0].name in ("then", "that") or _MATCHER.match(chain[-1].name))
    at = next((at for at, call in enumerate(chain) if _CHECK.match(call.name)), None)
    at = 0 if at is None and is_fluent and stands_alone else at
    if at is None:
        return None
    call, rest = chain[at], [call for call in chain[at + 1 :] if call.name not in _DESCRIPTIONS]
    kind = "mock" if "erify" in call.name else "assert"
    check = Check(kind, code.line, code.node.start_point[1], code.end_line)
    if call.name in setting.own_names:
        check.kind = "helper"
    elif call.name.startswith("fail"):
        check.kind, check.form = "fail", "tripwire"
    elif EXPECTS.match(call.name):
        expected = call.generic or next((part.name for part in call.parts if part.kind == "type"), "")
        takes_any = call.name in ("assertFails", "assertThatThrownBy", "shouldThrowAny")
        check.kind, check.form = "raises", "expects"
        check.broad = not rest and (takes_any or expected in BROAD_EXCEPTIONS) and "Exactly" not in call.name
    elif call.name.startswith("should") and call.receiver:
        if not rest:
            _weigh(check, call.name, [call.receiver, *call.parts], stubs)
    elif not rest:
        _weigh(check, *_plain(call, setting), stubs)
    elif call.name == "assertThat" and len(rest) == 1:
        _weigh(check, rest[0].name, [*call.parts, *rest[0].parts], stubs)
    return check


def _plain(call: Code, setting: Setting) -> tuple[str, list[Code]]:
    """The relation that a call asserts, and its operands without the message."""
    name, operands = call.name, call.parts
    if name == "assertThat" and len(operands) > 1:
        subject, matcher = operands[-2:]
        while matcher.kind == "call" and matcher.name in ("is", "equalTo") and len(matcher.parts) == 1:
            matcher, name = matcher.parts[0], "isEqualTo"
        return (matcher.name, [subject]) if matcher.name in _EXISTENCE else (name, [subject, matcher])
    count = 2 if name in _EQUALITIES else 1
    if len(operands) <= count or name == "assert":
        return name, operands[:count]
    starts_with_text = operands[0].kind == "literal" and operands[0].name.startswith('"')
    if setting.has_message_last and "org.junit.jupiter" in setting.imports:
        return name, operands[:count]
    if not setting.has_message_last and starts_with_text and "org.junit.jupiter" not in setting.imports:
        return name, operands[1 : count + 1]
    # Without knowing the library, only a message that cannot be an operand can be told apart.
    return (name, operands[1:] if starts_with_text else operands[:1]) if name in _TRUTHS else (name, [])


def _weigh(check: Check, relation: str, operands: list[Code], stubs: Collection[str]) -> None:
    if relation in _EXISTENCE:
        check.form = "exists"
        if len(operands) == 1 and operands[0].kind == "literal" and operands[0].name != "null":
            check.always = "constant"
    elif relation in _EQUALITIES and len(operands) == 2:
        _compare(check, operands[0], operands[1], stubs)
    elif relation in _TRUTHS and len(operands) == 1:
        condition, wanted = operands[0], _TRUTHS[relation]
        if condition.kind == "literal" and condition.name != wanted:
            check.form = "tripwire"
        elif condition.kind == "literal":
            check.always = "constant"
        elif wanted == "true":
            _condition(check, condition, stubs)
        check.reads_stub = check.reads_stub or condition.text in stubs


def _condition(check: Check, condition: Code, stubs: Collection[str]) -> None:
    check.always = _certainty(condition)
    if condition.kind == "operator" and condition.name in ("==", "==="):
        _compare(check, condition.parts[0], condition.parts[1], stubs)
    elif condition.kind == "operator" and condition.name == "!=" and "null" in (p.name for p in condition.parts):
        check.form = "exists"
    elif condition.kind == "call" and condition.name == "equals" and condition.receiver and len(condition.parts) == 1:
        _compare(check, condition.receiver, condition.parts[0], stubs)


def _certainty(condition: Code) -> Certainty | None:
    if condition.kind != "operator":
        return None
    left, right = condition.parts
    if condition.name == ">=" and right.text == "0" and left.name in _SIZES and left.receiver and not left.parts:
        return "bound"
    if condition.name == "||":
        operands = [[part.text for part in side.parts] for side in (left, right)]
        are_opposite = {left.name, right.name} == {"==", "!="} and operands[0] == operands[1]
        if are_opposite or "true" in (left.text, right.text) or f"!{left.text}" == right.text:
            return "alternative"
    return None


def _compare(check: Check, left: Code, right: Code, stubs: Collection[str]) -> None:
    check.reads_stub = any(
        one.text in stubs and not any(part.kind == "call" for part in other.walk())
        for one, other in ((left, right), (right, left))
    )
    if left.text != right.text:
        return
    if left.kind == "literal":
        check.always = "constant"
    elif all(part.kind == "name" for part in left.walk()):
        check.mirrored = "itself"
    elif left.kind == "call" and left.parts and left.name[:1].islower() and left.name not in ("of", "valueOf"):
        check.mirrored, check.suspicion = "repeated", "same-subject"
