"""Demand: its history, groups by direction, their verification, forecasts and backtests.

Constants that name no source were set by trial, with the demand sets of docs/benchmarks.md in view.
"""
