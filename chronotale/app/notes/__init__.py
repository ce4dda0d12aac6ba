"""A note as the browser shows it, and the commands that correct it. The scripts are in `assets/app/note`.

A tagged note goes out as data, and explicit commands come back. Read `data.py`, then `commands.py`.
"""

from chronotale.app.notes.commands import note_answers
from chronotale.app.notes.data import note_data
from chronotale.app.notes.similar_phrases import similar_answers

__all__ = ["note_answers", "note_data", "similar_answers"]
