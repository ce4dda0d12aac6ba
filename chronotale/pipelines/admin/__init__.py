"""Looks after a database: status, backup, restore, uploads and erasure.

An open database goes in. Counts, a backup file or a changed database come out. Read `backup.py` first.
"""
