"""The one cache for derived data: whatever can be computed again from the records."""
