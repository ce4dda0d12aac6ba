"""Builds the demo database.

The fictional patients in `assets/demo` and the simulated ones from `simulate` go in. A database with tagged
notes and a risk model comes out. Read `demo.py` first.
"""
