"""The window. It shows the project and passes edits to it, both through `document.py`.

`window` assembles the `canvas`, the `panels` and the `drawer`, which are made of `widgets`.
"""
