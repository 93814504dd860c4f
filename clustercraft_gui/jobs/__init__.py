"""Whole tasks that the window, the command line and the API share."""
