"""The events of one note: their labels, assertions, links to times, dates and order.

The encoder's event spans and the note's resolved times go in, and `EventMention`s come out. Read
`pipeline.py` first.
"""
