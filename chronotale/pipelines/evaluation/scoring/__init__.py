"""Compares predicted annotations with gold ones.

The gold and the predicted version of a document go in. Counts for precision, recall and accuracy are added to
a `Tally`. Read `annotations.py` first.
"""
