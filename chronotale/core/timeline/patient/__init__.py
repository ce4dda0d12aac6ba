"""Merges a patient's notes and codes into one timeline.

The coded record and each note's mentions go in. A `Timeline` comes out, with one item for each event however
often it is mentioned. Read `building.py` first.
"""
