"""Summarises a patient for the header and the printout: problems, allergies, drugs and code status.

Timeline items go in, and an `Overview` comes out. Read `overview.py` first. `current.py` has the rules for
what still holds at the end of the record.
"""
