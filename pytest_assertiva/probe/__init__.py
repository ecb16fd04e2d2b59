"""Runs inside the tested process, on the standard library and pytest alone."""
