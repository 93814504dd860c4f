"""What all computing stands on: compiled kernels, threads, progress, caches and errors. Start at `jit.py`."""
