"""`assertiva audit`: a read-only audit of any project."""
