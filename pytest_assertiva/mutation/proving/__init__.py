"""Breaks the code that each test runs, until one of that test's own checks objects."""
