"""A lens turns a picture into another: three 8-bit axes, on which k-means runs. Start at `lens.py`.

`colour` is the picture itself. `texture` and `content` (with its `network`) describe `patches` of an `overview`, and
`edge_filters` bring those to full size. `bands` puts a file's bands on `band_axes`.
All three share the `fitting` of axes. With strokes or masks, each becomes a `learned` lens.
"""
