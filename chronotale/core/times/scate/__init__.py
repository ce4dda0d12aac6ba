"""The SCATE operators, from which the tree of a time expression is built.

An operator and its note's anchors go in, and a `ResolvedTime` comes out. Read `operators.py` first.
"""
