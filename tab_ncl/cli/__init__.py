"""Arguments and printing only. Work is imported when a command runs, so that `--help` is instant.

Read `tsb_run.py` first. `main.py` lists every command of `tab-ncl`, with the function that handles it.
"""
