from chronotale.db.corrections import corrected_keys, corrections_of, in_force
from chronotale.db.notes import notes_by_key


def corrected_notes(store):
    """Every current note that people have corrected, with the corrections in force."""
    notes = notes_by_key(store, corrected_keys(store))
    logs = corrections_of(store, notes)
    return [(each.note, standing) for each in notes if (standing := in_force(logs.get(each.key, ())))]
