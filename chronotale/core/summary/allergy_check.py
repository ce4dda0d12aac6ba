"""What the patient's allergies mean for a drug on their list."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from chronotale.core.summary.cues import read_asset
from chronotale.core.summary.entries import Allergy, Drug, DrugState


def checked_against(drug: Drug, allergies: Sequence[Allergy]) -> Drug:
    """Flags a current drug that is, holds, or shares a class with an allergen.

    A drug that only notes name, and none since it became an allergen, was stopped for that.
    """
    own_allergy = next((each for each in allergies if each.key == drug.key and each.evidence), None)
    if own_allergy and drug.evidence and not drug.confirmed_by:
        reason = f"allergy: {own_allergy.reaction}" if own_allergy.reaction else "allergy"
        if drug.status is DrugState.STOPPED:
            return replace(drug, reason=drug.reason or reason)
        taken = max((step.evidence.time for step in drug.history), default=datetime.min)
        last = drug.evidence[-1].time if drug.status is DrugState.CURRENT else taken
        since = own_allergy.evidence[0].time
        is_of_the_past = last == since and drug.status in (DrugState.UNCLEAR, DrugState.INPATIENT)
        if drug.evidence[-1].note_id and (last < since or is_of_the_past):
            evidence = (drug.evidence[0], own_allergy.evidence[0])
            return replace(drug, status=DrugState.STOPPED, since=None, reason=reason, evidence=evidence)
    if drug.status is not DrugState.CURRENT or not drug.concept:
        return drug
    own, flags = {drug.concept.id, *drug.concept.broader}, []
    for allergy in allergies:
        if allergen := allergy.concept:
            classes = set(allergen.broader).intersection(read_asset("classes")["cross_reacting"])
            if not own.isdisjoint({allergen.id, *allergen.id.split("+"), *classes}):
                flags.append(f"The patient has an allergy to {allergy.label}.")
    return replace(drug, flags=(*flags, *drug.flags)) if flags else drug
