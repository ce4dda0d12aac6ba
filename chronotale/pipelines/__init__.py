"""The jobs that the commands and the app run. They join `core` to `db` and to files.

Paths, options and an open database go in. Stored rows, files and reports come out. Data passes through
`importing`, `notes`, `risk` and `export`, in that order. Read `notes/extract.py` first.
"""
