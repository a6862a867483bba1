"""`tab-ncl detect`: from a user's file to scores, flags and events, now or as new rows arrive.

Read `file_session.py` first: it takes a file through planning, fitting, scoring and flagging. `pipe_session.py` does
the same for standard input. Both feed a `Monitor` for each series, from `monitor.py`. `alarms` is the default method.
"""
