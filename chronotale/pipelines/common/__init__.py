"""Code that several pipelines share: parallel work, patient selection, format names and text tables.

The modules are independent of each other. Read `workers.py` first: a function and its inputs go in, and the
results come out in order, from this process, several, or a Dask cluster.
"""
