"""The images, the tools that act on them, and the playback of a run. Start at `stage.py`."""
