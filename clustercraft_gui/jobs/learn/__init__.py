"""One recipe from many images. Start at `learn.py`."""
