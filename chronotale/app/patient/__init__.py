"""The page of one patient: header, timeline, risk curves and details.

The patient and the view named in the URL go in, and the page comes out. Read `page.py` first.
"""

from chronotale.app.patient.page import patient_page

__all__ = ["patient_page"]
