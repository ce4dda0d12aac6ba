"""The timeline. Items fall into series, series into rows of marks, and those make a figure.

All of that is pure. Only `widget` knows Streamlit.
"""
