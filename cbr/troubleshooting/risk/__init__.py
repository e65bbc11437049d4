"""Learning the risk of each defect from the parts that were cast."""
