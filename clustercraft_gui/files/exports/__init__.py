"""Writes what leaves the program: `images`, `palettes` and `tables`.

A batch or a set of plates replaces the earlier one whole or not at all; for that, start at `staging.py`.
"""
