"""Scores risk models on held-out patients, beside their baselines and ablations.

A cohort and a config go in. A trained model with its `ModelReport`, or the paper's tables, come out. Read
`holdout.py` first.
"""
