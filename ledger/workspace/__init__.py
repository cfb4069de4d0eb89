"""Saves of the user's files, what each call changed, and undo.

service              what points are given
store                a save's life: pending before the call, a record of changes after it
snapshot             lists what git cannot give back (scan, walk, build) and copies it (copier, objects)
compare              finds what a call changed; attribution, loss and owners say whose work that was
staged, interim      content that only the index held, and edits made while a call waited
records, retention   the store's files, and their bounds
history, undo        find a call, and put its files and refs back
git, repository      the only way in which git is run, and what it is asked

Paths are `str` here and not `Path`, which would double the time of a save.
"""
