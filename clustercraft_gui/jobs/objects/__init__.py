"""Counts and measures the objects of a result, and compares them with those of a mask.

Start at `finding.py`. `census.py` gathers what it finds for a whole image.
"""
