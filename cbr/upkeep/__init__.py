"""Looking after the file and its derived data."""
