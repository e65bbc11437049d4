"""Plots of answers, as SVG text."""
