"""One small module for each test runner: detect, list, run, run a subset."""
