"""`tab-ncl detect`: from a user's file to scores, flags and events, now or as new rows arrive."""
