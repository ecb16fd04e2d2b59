"""`--execute`: runs each component's tests in a copy."""

from pytest_assertiva.audit.state import Audit


def execute(audit: Audit) -> None:
    audit.copy.components = [one for one in audit.copy.components if one.path not in audit.spared]
    audit.execution = audit.copy.run(audit.request)
