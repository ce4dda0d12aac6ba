"""The Plotly figures: the timeline, risk curves, test results and model reports.

Timeline items go in. They are grouped into series, the series into rows of marks, and a figure comes out. All
of it is pure except `widget.py`, which calls Streamlit. Read `marks.py` first.
"""
