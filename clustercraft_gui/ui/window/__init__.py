"""The frame around everything: start-up, menus, the first screen and the status bar. Start at `main_window.py`."""
