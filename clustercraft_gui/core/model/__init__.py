"""Plain values: a picture, and all that the user chooses. Start at `recipe.py`."""
