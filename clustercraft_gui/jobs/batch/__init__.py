"""Applies one recipe to many images, and writes their labels, measurements, objects and report.

Start at `running.py`. `measurement.py` is one image's row, and `batch.py` all of them.
"""
