"""What the browser needs to draw a timeline, as plain data. The drawing is in `assets/app/timeline`.

A patient's ranked series go in. Rows of marks come out, with the windows to offer. Read `marks.py`, then
`rows.py`.
"""
