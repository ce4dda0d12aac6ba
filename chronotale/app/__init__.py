"""The Streamlit app.

A URL and an open database go in, and a page comes out. Text from data reaches a page only through `markup.py`
or as a component's data. Read `main.py` first: it lists the pages.
"""
