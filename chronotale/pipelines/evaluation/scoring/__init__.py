"""Scores a tagger's marks against a corpus's."""
