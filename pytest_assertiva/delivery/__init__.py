"""Whether CI runs what the repository appears to have, and whether what is built works."""
