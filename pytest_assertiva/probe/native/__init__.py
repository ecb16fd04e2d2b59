"""Lets pytest host a run of `python -m unittest`, `manage.py test` or any script that runs a unittest suite.

The project's own command does the discovery, the ordering and the setting up. When it calls its suite, the suite's
tests run one by one as pytest items, so recording and mutation need to know of pytest alone.
"""
