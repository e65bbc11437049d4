"""Demand as it is remembered: periods, histories, direction matching and conversion."""
