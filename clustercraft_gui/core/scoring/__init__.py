"""Compares labels with a ground truth. Start at `metrics.py`.

A mask's values are found among noise (`mask_noise`), measured (`tally`, `instances`) and given a `meaning`.
Clusters or classes are then paired with them (`matching`), and the pairs are scored.
"""
