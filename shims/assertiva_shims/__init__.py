"""One small module a test runner: detect it, list its tests, run them, run some of them.

`contract` says what a runner is, and `registry` which ones there are.
"""
