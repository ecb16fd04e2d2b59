"""What to know before testing or changing a function."""
