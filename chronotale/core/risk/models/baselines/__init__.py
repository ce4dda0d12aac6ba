"""The baselines that TALE-EHR is compared with.

The same samples go in as for TALE-EHR, and risks come out. Read `tabular.py` first for logistic regression
and LightGBM. The neural baselines are in `visits.py` and `cehr_bert.py`.
"""
