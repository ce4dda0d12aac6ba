"""A small fine-tuned BERT that reads a note once, for its time types, its events and their negation."""

from chronotale.core.encoder.inference.encoder import Encoder

__all__ = ["Encoder"]
