"""Simulates patients from known hazards, so that a model's risks can be compared with the true ones.

A number of patients and a seed go in, and coded records come out. Read `hazards.py` first.
"""

from chronotale.pipelines.demo.simulate.lives import simulated_patients, true_hazard

__all__ = ["simulated_patients", "true_hazard"]
