"""Assertiva finds out what a green test suite really proves.

PYTEST_DONT_REWRITE
"""

__version__ = "0.1.0"
