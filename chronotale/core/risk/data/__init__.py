"""Turns coded records into a risk model's inputs and labels.

Patients' histories and task definitions go in. Event sequences, labelled samples, splits and batches come
out. Read `sequences.py` first: its `visible` alone decides what a model may see.
"""
