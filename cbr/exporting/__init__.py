"""Records as tables, files and graphs."""
