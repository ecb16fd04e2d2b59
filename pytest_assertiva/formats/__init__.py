"""Other tools' report formats."""
