"""Runs a search for patients as SQL.

A `Query` goes in. Each step becomes a table of occurrences, the steps are joined in time, and each
patient's best match comes out. Read `occurrences.py`, then `matching.py`.
"""
