"""Prices that are too high, and parts that another could replace."""
