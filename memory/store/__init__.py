"""The SQLite file. All SQL lives in this package: a module for each table, whose functions take a connection."""
