"""Programs whose lines and branches are hard to count. Each defines `f(x)`."""

import textwrap

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

PRELUDE = """\
import asyncio
from contextlib import nullcontext, suppress
"""

WRITTEN = {
    "while_true": """
        def f(x):
            while True:
                x += 1
                if x > 2:
                    break
            while 1:
                return x
    """,
    "loop_else": """
        def f(x):
            for i in range(x):
                if i == 1:
                    break
            else:
                x = 0
            while x:
                x -= 1
            else:
                return 1
    """,
    "one_line_blocks": """
        def f(x):
            for i in range(3):
                if x == 1: continue
                if x == 2: break
                if i: x = x
            for i in range(x): pass
            if x == 7: y = 1
            else: y = 2
            try:
                if x == 1: raise KeyError
            except KeyError: y = 3
            if x == 2: return y
            y = 1; x = 2
    """,
    "multi_line_conditions": """
        def f(x):
            if (
                x > 0
                and x < 2
            ):
                x = (1 +
                     2)
            elif (x or
                  not x): return [
                x,
            ]
            for i in (
                1, 2
            ):
                pass
    """,
    "with_blocks": """
        def f(x):
            with nullcontext():
                if x:
                    x = 1
            with nullcontext(), suppress(KeyError):
                for i in range(x):
                    pass
            with (
                nullcontext() as a,
                nullcontext() as b,
            ):
                if x:
                    return a
    """,
    "try_blocks": """
        def f(x):
            try:
                if x == 1:
                    raise KeyError
                if x == 2:
                    return 1
            except ValueError:
                x = 5
            except (
                KeyError
            ):
                x = 6
            except:
                raise
            else:
                x = 7
            finally:
                if x == 6:
                    x = 8
            return x
    """,
    "except_star": """
        def f(x):
            try:
                if x:
                    raise ExceptionGroup("", [KeyError()])
            except* ValueError:
                x = 1
            except* KeyError:
                if x == 1:
                    x = 2
            return x
    """,
    "matches": """
        def f(x):
            match x:
                case 0:
                    x = 0
                case 1 | 5 if x > 0: x = 1
                case [
                    a, b
                ]:
                    pass
            match x:
                case 1: return 1
                case _:
                    return 2
    """,
    "generators": """
        def g(x):
            for i in range(x):
                if i:
                    yield i
            yield from [j for j in range(2)
                        if j]
        def f(x):
            return next(g(x)), list(g(x - 1)), any(
                i for i in range(x)
            )
    """,
    "coroutines": """
        async def numbers(x):
            for i in range(x):
                yield i
        async def g(x):
            async for i in numbers(x):
                if i:
                    await asyncio.sleep(0)
            async with nullcontext():
                if x:
                    return 1
        def f(x):
            asyncio.run(g(x))
    """,
    "decorators": """
        def keep(*arguments):
            return lambda function: function
        def f(x):
            if x:
                @keep()
                @keep(
                    1,
                )
                def g(
                    a=1,
                ):
                    return a
            @keep()
            class C:
                pass
    """,
    "constant_conditions": """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import os
        def f(x):
            if 0:
                x = 1
            if True:
                x = 2
            else:
                x = 3
            if __debug__:
                x = 4
            while False:
                x = 5
            return x
            x = 6
    """,
    "one_line_definitions": """
        def never(): return 1
        def called(): return 2
        def documented(): "Nothing else."
        def spread(
            a,
        ): return a
        class Empty: pass
        later = lambda: (
            1
        )
        def f(x):
            return x and (called(), documented(), spread(later()))
    """,
    "class_bodies": """
        total: int
        class C:
            "Documented."
            name: str
            size: int = 1
            if size:
                other: int
            for i in range(2):
                pass
            def method(self):
                self.field: int
        def f(x):
            global total
            if x:
                local: int
            C().method()
    """,
    "docstring_bodies": '''
        def g():
            """Only this."""
        class C:
            """Only
            this."""
        def h():
            ...
        def f(x):
            """First."""
            "Not a docstring."
            return x and (g(), h())
    ''',
    "pragmas": """
        def f(x):
            if x > 5:  # pragma: no cover
                return 1
            if x < 5:  # pragma: no branch
                x += 1
            if x:
                x = 1
            else:  # pragma: no cover
                x = 2
    """,
}

_CONDITIONS = st.sampled_from(["x", "x > 1", "x == 1", "not x", "x < 9", "x > 9", "(x and\n  x < 2)", "True", "0"])


def _indented(lines):
    return [f"    {line}" for line in lines]


@st.composite
def _block(draw, depth, in_loop, may_jump):
    return [line for _ in range(draw(st.integers(1, 3))) for line in draw(_statement(depth, in_loop, may_jump))]


@st.composite
def _statement(draw, depth, in_loop, may_jump):
    jumps = ["return x", "raise KeyError", *(["break", "continue"] if in_loop else [])] if may_jump else []
    simple = st.sampled_from(["y = x", "pass", "y = (x,\n  x)", "y = [i for i in range(x)]", *jumps])

    def clause(head, looping=in_loop, jumping=may_jump):
        if draw(st.integers(0, 5)) == 0 and jumping == may_jump:
            return [f"{head}: {draw(simple)}"]
        return [f"{head}:", *_indented(draw(_block(depth - 1, looping, jumping)))]

    def maybe(head):
        return clause(head) if draw(st.booleans()) else []

    kinds = ["simple", "if", "if", "for", "while", "try", "finally", "with", "match"]
    match draw(st.sampled_from(kinds)) if depth else "simple":
        case "if":
            return clause(f"if {draw(_CONDITIONS)}") + maybe(f"elif {draw(_CONDITIONS)}") + maybe("else")
        case "for":
            return clause("for i in range(x)", looping=True) + maybe("else")
        case "while":
            return clause("while next(fuel, 0)", looping=True) + maybe("else")
        case "try":
            return clause("try") + maybe("except ValueError") + clause("except KeyError") + maybe("else")
        case "finally":
            # coverage.py misplaces a jump through `finally`: see docs/coverage.md.
            return clause("try", jumping=False) + clause("finally", jumping=False)
        case "with":
            return clause("with nullcontext()", jumping=False)
        case "match":
            return ["match x:", *_indented(clause("case 0") + maybe("case 1 if x") + maybe("case _"))]
    return [draw(simple)]


def generated(count, number=1):
    """The same programs on every run."""
    programs = {}

    @seed(number)
    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck), database=None)
    @given(_block(3, in_loop=False, may_jump=True))
    def collect(lines):
        body = _indented(["fuel = iter(range(x, 0, -1))", *lines])
        programs[f"generated_{len(programs)}"] = "\n".join(["def f(x):", *body, ""])

    collect()
    return programs


def project_files(programs):
    """Each program once for each set of inputs, so that its branches are left partial in several ways."""
    files = {"programs/__init__.py": "", ".coveragerc": "[run]\nsource = programs\n"}
    for name, program in programs.items():
        for inputs in ("0", "1", "2", "012"):
            files[f"programs/{name}_{inputs}.py"] = PRELUDE + textwrap.dedent(program)
    files["test_programs.py"] = """
        import contextlib, importlib, pkgutil, programs

        def test_programs():
            for module in pkgutil.iter_modules(programs.__path__):
                for digit in module.name.rpartition("_")[2]:
                    with contextlib.suppress(KeyError):
                        importlib.import_module(f"programs.{module.name}").f(int(digit))
    """
    return files
