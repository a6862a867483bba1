"""Users' own CSV and Parquet files: finding the table, and telling channels from times, labels and text."""
