"""What is open, and every rule for what is kept, frozen or dropped. It knows no Qt. Start at `workspace.py`.

The workspace holds the open `project` and the undo history. `edits`, `brush`, `carrying_over` and `learning` each make
new contents from old ones. `autosave` keeps every change on disk.
"""
