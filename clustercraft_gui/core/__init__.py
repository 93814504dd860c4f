"""Arrays in, arrays out. It knows nothing of files or windows.

A picture (`model`) is seen through a lens (`lenses`), clustered (`kmeans`), and turned into classes and tidied
(`labels`). The outcome is compared with a ground truth (`scoring`) and shown (`drawing`). All stand on `runtime`.
"""
