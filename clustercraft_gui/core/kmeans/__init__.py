"""The one engine: exact k-means on an image's distinct colours. Start at `fitting.py`.

Colours are counted (`histogram`) and put in a `tree`. A fit picks a start (`seeding`), looks for a good minimum
(`search`), iterates exactly (`assign`, `lloyd`), and returns its steps as a `run`.
"""
