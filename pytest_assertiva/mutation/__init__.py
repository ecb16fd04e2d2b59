"""Mutation testing, and proof that each test can fail."""
