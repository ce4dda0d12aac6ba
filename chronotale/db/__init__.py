"""The database: tables, migrations and queries, on SQLite or PostgreSQL.

Records, mentions, corrections and models go in and come out as `core`'s types. Each module holds the queries
on one subject. Read `store.py` first, then `tables`.
"""
