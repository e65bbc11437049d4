"""Records that look wrong."""
