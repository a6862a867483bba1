"""Plan what is missing, run each job, and store the records."""
