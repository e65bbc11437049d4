"""Exact search for the most similar designs."""
