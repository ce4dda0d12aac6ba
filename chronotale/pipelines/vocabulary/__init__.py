"""Builds the tables in `assets/vocabulary`.

In: a folder of open vocabularies, and our additions. Out: the tables that `core/concepts` reads.
Read `build.py` first.
"""
