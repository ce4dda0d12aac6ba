"""The Find page: a form for a query, the count after each step, and the matches as strips.

The query is in the URL. Read `page.py` first.
"""

from chronotale.app.find.page import find_page

__all__ = ["find_page"]
