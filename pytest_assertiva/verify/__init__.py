"""Whether the tests in a change are evidence for it."""
