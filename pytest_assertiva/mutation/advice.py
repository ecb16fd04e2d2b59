"""What kind of test a missed mutant shows to be missing."""

import ast

from pytest_assertiva.evidence.mutants import Mutant
from pytest_assertiva.mutation.catalog import Candidate
from pytest_assertiva.wording import say


def missing_test(candidate: Candidate) -> str:
    return missing_test_for(candidate.mutant, candidate.place.statement, candidate.node)


def missing_test_for(mutant: Mutant, statement: ast.AST | None = None, node: ast.AST | None = None) -> str:
    """Outside Python there is no `statement` or `node`."""
    if mutant.status == "no-coverage":
        return say("No test runs this line. Add one that does, and check its result.")
    if isinstance(statement, ast.Raise) or mutant.original.startswith("throw "):
        if mutant.operator == "statement":
            return say("Add a test that expects this exception.")
        return say("Check what the exception says, with `match=` or its attributes.")
    match mutant.operator:
        case "body":
            return say("Nothing checks what {function} does. Test its result or its effect.", function=mutant.function)
        case "boundary":
            return say("Add a case in which both sides of the comparison are equal.")
        case "condition" if "True" in mutant.replacement or mutant.replacement.startswith(("true", "1")):
            return say("Add a case in which this condition is false, and check what differs.")
        case "condition":
            return say("Add a case in which this condition is true, and check what differs.")
        case "boolean" if isinstance(node, ast.BoolOp) or mutant.original in ("&&", "||"):
            return say("Add a case in which only one side of this `{operator}` holds.", operator=mutant.original)
        case "negation":
            return say("Check the result both when this holds and when it does not.")
        case "arithmetic":
            return say("Check the exact result, with operands other than 0 and 1.")
        case "argument":
            return say("Check something that depends on this argument.")
        case "return":
            return say("Check the value that this gives back.")
        case "statement":
            return say("Check the effect of this statement.")
        case "decorator":
            return say("Check what this decorator adds.")
        case _ if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            return say("Call {function} without this argument, and check the result.", function=statement.name)
    return say("Check a result that depends on this exact value.")
