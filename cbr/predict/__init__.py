"""The defects to expect of a design."""
