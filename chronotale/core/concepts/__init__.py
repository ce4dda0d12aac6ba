"""Terminology: clinical concepts and code systems.

An event's label, a code or a code system's name goes in. The concept or the standard system that it names
comes out. Read `terms.py` first.
"""
