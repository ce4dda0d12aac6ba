"""The note panel: a note's text with its mentions highlighted, and the controls that correct them.

A tagged note goes in, and the user's corrections come out. Read `panel.py` first.
"""

from chronotale.app.notes.panel import note_panel

__all__ = ["note_panel"]
