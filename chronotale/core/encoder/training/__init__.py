"""Trains and scores the encoder, and retrains its heads from corrections.

Labelled text or corrections go in. A checkpoint or new heads come out, with their scores. Read `training.py`
first, and `head_retraining.py` for learning from corrections.
"""
