"""Showing results: one self-contained HTML page, a paper's figures, and a site of all the boards.

Start with `page.py` for the report, and with `figures.py` for `tab-ncl plot`.
"""
