"""Trains, applies, explains and evaluates risk models on the database's patients.

An open database and an `Experiment` or a model's name go in. A stored model, risks, explanations or tables of
scores come out. Read `train.py` first.
"""
