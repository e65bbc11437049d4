"""Prices that are too high, records that are wrong and parts that are there twice."""
