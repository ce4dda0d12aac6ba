"""Segmentation and phrase matching, shared by the time parser, the encoder and the timeline.

A note's text goes in. Its sections, its sentences and the spans that match a phrase list come out. Read
`sections.py` first.
"""
