"""A patient's notes, codes and disease risk on one time axis."""
