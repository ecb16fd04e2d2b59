"""The terminal summary, the JSON report, the HTML page, Markdown and SARIF."""
