"""Makes pixels to look at: a `viewport` samples an image, and `composing` lays coloured labels over it."""
