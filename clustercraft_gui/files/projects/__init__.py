"""Project files. `contents.py` has what a project holds, and `storing.py` writes and reads it."""
