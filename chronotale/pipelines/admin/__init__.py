"""Looks after a database: status, backup, restore and background jobs.

An open database goes in. Counts, a backup file or a running job come out. Read `backup.py` first.
"""
