"""Users' tables, turned into batches of records."""
