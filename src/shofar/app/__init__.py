"""The command line: reading a user's table, analysing it, and the report."""
