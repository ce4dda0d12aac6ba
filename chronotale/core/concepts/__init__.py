"""Terminology: which drug or condition a name or a code means.

A mention, a name or a code goes in, and a `Concept` of the shipped vocabulary comes out. Read `concept.py`
first, then `linking.py` for names, `note_linking.py` for a note's mentions and `codes.py` for codes.
"""
