"""Arguments and printing only. A command's work is imported when it runs, so that `--help` is instant.

Read `tsb_run.py` first. `main.py` lists every command of `tab-ncl` with the function that handles it, and `flags.py`
has their arguments.
"""
