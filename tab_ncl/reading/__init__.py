"""Users' own files: finding the table, and telling channels from times, labels and text.

No row or column is left out without a warning that names it, and a row with a valid timestamp is data.
"""
