"""Why tests fail: their causes, the suspect lines, and what an experiment shows."""
