"""From result rows to tables, statistics and the report. Nothing here runs a detector."""
