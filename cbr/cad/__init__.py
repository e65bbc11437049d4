"""Features and measures from CAD files.

The caller's process runs `model`, `batch` and `workers`. Everything that touches geometry, from `analysis` down, runs
in a worker process.

Constants that name no source were set by trial, with the CAD sets of docs/benchmarks.md in view.
"""
