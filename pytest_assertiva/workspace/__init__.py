"""Disposable copies of a project, git, and child processes."""
