"""Loads and runs the trained encoder, in ONNX Runtime or torch.

A checkpoint and notes go in. Predicted events, negation and time types come out. Read `encoder.py` first.
"""
