"""The defects to expect of a design, and the cures that worked."""
