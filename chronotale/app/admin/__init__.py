"""The admin's page: train and predict, erase a patient, back up, and read the audit log.

Each part is a form in front of the pipeline that its command runs. Read `page.py` first.
"""

from chronotale.app.admin.page import admin_page

__all__ = ["admin_page"]
