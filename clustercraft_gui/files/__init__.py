"""Reads and writes images, ground truth, exports and recipes."""
