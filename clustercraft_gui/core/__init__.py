"""Arrays in, arrays out: colour counts, k-means, clean-up, scoring and drawing."""
