"""The committed result rows, installed as `tab_ncl_leaderboards` so that `tab-ncl compare` needs no clone."""
