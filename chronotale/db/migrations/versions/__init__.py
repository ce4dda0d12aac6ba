"""The migrations, one module for each version of the tables.

A connection to a database of the version before goes in, and is upgraded in place. Read `v1_records.py`
first, and copy `v4_heads.py` to add one.
"""
