"""The JSON API, a file for each group of operations."""
