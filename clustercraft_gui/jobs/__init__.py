"""Whole tasks that the window, the command line and the API share: segment, tune, learn, count, batch and report.

Start at `api.py`, for one image, and `set_api.py`, for many.
"""
