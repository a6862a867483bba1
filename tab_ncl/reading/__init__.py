"""Users' own files: finding the table, and telling channels from times, labels and text.

No row or column is left out without a warning that names it, and a row with a valid timestamp is data.

Read `as_table` in `roles.py` first, which gives each column its role. Before that, `formats.py` opens a file, and
`delimited.py` and `header.py` find the table in text. The result is a `Table`, from `table.py`.
"""
