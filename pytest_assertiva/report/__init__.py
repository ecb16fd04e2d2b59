"""The terminal summary, the JSON report and the HTML page."""
