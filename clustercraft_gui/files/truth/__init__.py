"""Reads ground truths. Start at `reading.py`, which takes a mask image or an annotation file to its photo."""
