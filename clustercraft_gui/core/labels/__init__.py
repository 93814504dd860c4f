"""What happens to labels after k-means: they join `classes`, and go through `cleanup`."""
