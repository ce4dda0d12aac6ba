"""The page of one patient."""

from chronotale.app.patient.page import patient_page

__all__ = ["patient_page"]
