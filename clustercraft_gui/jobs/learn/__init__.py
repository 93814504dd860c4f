"""One recipe from many images. Start at `learn.py`.

A `legend` turns masks and strokes into class numbers, and `examples` pools what lies under them. `teaching` fits a
recipe on that, `validation` chooses among recipes, and the `tutor` teaches anew after each stroke.
"""
