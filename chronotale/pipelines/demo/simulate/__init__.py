"""Simulated patients whose hazards are known, so that a model can be held to the truth."""

from chronotale.pipelines.demo.simulate.lives import simulated_patients, true_hazard

__all__ = ["simulated_patients", "true_hazard"]
