"""Demand groups as tables, their verification, forecasts and backtests."""
