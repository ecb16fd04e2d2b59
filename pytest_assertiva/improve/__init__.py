"""Proves that better tests are better, and changes the project only when its owner says so."""
