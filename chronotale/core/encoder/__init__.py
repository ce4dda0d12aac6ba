"""A small fine-tuned BERT that finds a note's events, their negation and its time types in one pass.

Segmented notes go in, and predictions with confidences come out. `data` makes inputs and targets, `inference`
runs the model and `training` fits it. Read `inference/encoder.py` first.
"""

from chronotale.core.encoder.inference.encoder import Encoder

__all__ = ["Encoder"]
