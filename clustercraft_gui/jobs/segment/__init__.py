"""A recipe on one picture. Start at `result.py`.

A `source` caches the costly stages. A `frame` is one step of a run: its `labelling`, measured, and its `comparison`
with the ground truth. The `result` is the finished frame.
"""
