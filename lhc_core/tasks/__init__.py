"""Tasks, suites and gaps."""
