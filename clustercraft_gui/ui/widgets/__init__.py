"""Building blocks that know nothing of the open project. Start at `controls.py`."""
