"""Whole tasks that the window, the command line and the API share: segment, tune, learn, batch, export and report.

Start at `api.py`, which has a function for each.
"""
