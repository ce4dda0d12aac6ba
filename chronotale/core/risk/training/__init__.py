"""Pre-trains, fine-tunes and calibrates a risk model.

A cohort, its tasks and a `RiskConfig` go in, and a `Predictor` comes out. Read `training.py` first.
"""
