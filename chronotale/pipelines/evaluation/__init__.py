"""Scores a tagger on an annotated corpus.

Gold annotations go in, with another tagger's output if that is to be scored instead of Chronotale's. A
`Tally` of scores and mistakes comes out. Read `evaluate_times.py` first.
"""
