"""Users' own files: finding the table, and telling channels from times, labels and text.

No row or column is left out without a warning that names it, and a row with a valid timestamp is data.

Read `roles.py` first: `as_table` there gives each column its role. `formats.py` opens the files.
"""
