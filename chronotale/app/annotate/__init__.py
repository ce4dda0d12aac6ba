"""The annotation pages: the queue, a note to correct and sign off, and adjudication.

Stored notes and their mentions go in. Corrections and sign-offs come out, and are saved to the database. Read
`page.py` first.
"""

from chronotale.app.annotate.page import annotate_page

__all__ = ["annotate_page"]
