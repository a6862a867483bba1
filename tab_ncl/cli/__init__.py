"""Arguments and printing only. Work is imported when a command runs, so that `--help` is instant."""
