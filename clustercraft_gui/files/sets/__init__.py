"""Finds the photos and masks among many files, and which belong together. Start at `gathering.py`."""
