"""Parses the time expressions in a note. Nothing here knows the note's dates.

Text goes in, and a `ParsedNote` comes out, with a SCATE tree for each phrase. Read `parsing.py` first. New
phrasings go in `grammar`, and things that must not match in `false_friends`.
"""
