"""Risk prediction from coded events with TALE-EHR (Yu et al. 2025).

Patients' coded records and task definitions go in. A calibrated model, its report and its risks come out. The
sub-packages follow that order: `data`, `models`, `training`, `evaluation`. Read `predictor.py` first.
"""
