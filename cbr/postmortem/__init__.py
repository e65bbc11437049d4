"""The causes of a defect, and the cures that worked."""
