"""`tab-ncl detect`: from a user's file to scores, flags and events, now or as new rows arrive.

Read `session.py` first: it takes a file through planning, fitting, scoring and flagging. `monitor.py` holds what is
known of one series, and `alarms` is the default method.
"""
