"""Mutation testing in languages other than Python: by the project's own tool, or by edits under its own tests."""
