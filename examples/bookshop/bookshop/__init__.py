"""A small shop, with a suite that is green and proves less than it seems to."""
