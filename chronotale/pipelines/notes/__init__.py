"""Tags notes, in files or in the database, and assembles a stored patient's timeline.

Notes go in. Times and events come out, with people's corrections applied when they are read back. Read
`extract.py` first for stored notes, and `tag.py` for files.
"""
