"""The Plotly figures of the Models page and the Tour.

A model's report goes in, and figures come out. All of it is pure except `widget.py`, which calls Streamlit.
Read `reports.py` first.
"""
