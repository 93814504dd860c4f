"""Reads and writes files: `images`, ground `truth`, `sets` of both, `exports`, recipes and projects.

Start at `access.py`, through which a failure becomes one sentence and a file is written whole or not at all.
"""
