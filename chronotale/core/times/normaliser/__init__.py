"""Resolves parsed time expressions to values.

A `ParsedNote`, the note's dates and any corrections go in. `TimeMention`s come out, each with a TimeML value,
an interval and the reason for it. Read `resolving.py` first.
"""
