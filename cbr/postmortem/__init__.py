"""The causes of a defect, and the cures that worked.

Constants that name no source were set by trial, with the cure sets of docs/benchmarks.md in view.
"""
