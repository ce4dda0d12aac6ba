"""A note with its phrases marked, and the means to correct them."""

from chronotale.app.notes.panel import note_panel

__all__ = ["note_panel"]
