"""C-CDA documents: the narrative as one note, and the coded entries as events. Read `header.py` first."""
