"""Trains the note encoder, and retrains its heads from corrections.

Annotated corpora or the database's corrections go in. An encoder's folder, new heads or a table that compares
classifiers come out. Read `train_encoder.py` first.
"""
