"""Writes sets of files so that each set replaces the earlier one whole or not at all. Start at `staging.py`."""
