"""Reads image files. Start at `picture.py`, which turns what `decoders.py` returns into upright 8-bit sRGB."""
