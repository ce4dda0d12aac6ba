"""The engine: time normalisation, event extraction, timelines and risk models.

Plain records and note text go in. Mentions, timelines and risks come out. Nothing here knows a database, a
screen or an input format. Read `records.py` and `mentions.py` first for the types, then `tagging.py`.
"""
