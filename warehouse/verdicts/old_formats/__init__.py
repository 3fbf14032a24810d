"""Reading the verdicts that formats 1 and 2 stored."""
