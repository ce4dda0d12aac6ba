"""The torch networks and their losses.

A batch of event sequences goes in, and logits for each task and prediction time come out. Read `model.py`
first for TALE-EHR. `factory.py` builds the network that a config names.
"""
