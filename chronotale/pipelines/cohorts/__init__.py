"""Finds patients by what happened and when.

A query goes in, and its matches or its labels come out. First, what notes say is brought up to date for the
patients who have changed. Read `find.py` first.
"""
