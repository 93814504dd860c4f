"""Puts results into words, tables, plots and figures. A batch's page is put together in `jobs/batch/page.py`."""
