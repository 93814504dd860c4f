"""The window. Widgets edit one document and redraw from its signals."""
