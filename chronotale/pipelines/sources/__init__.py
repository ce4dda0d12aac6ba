"""A reader for each kind of input: data sets, FHIR, users' own tables, documents, messages and notes.

Files go in. Each reader makes a `Plan`, whose chunks come out as batches of records and rejected rows. Read
`recognising.py` first, then `synthea.py` for a short source that is declared as tables.
"""
