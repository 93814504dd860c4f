"""A lens gives the three axes on which k-means sees a pixel. `colour.py` has Lab and RGB."""
