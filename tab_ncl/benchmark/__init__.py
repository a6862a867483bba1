"""The benchmark: suites and metrics, runs, their results, audits and the report."""
