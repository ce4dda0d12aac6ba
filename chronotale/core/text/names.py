"""Compares the names of columns and code systems, however they are spelled."""

import re


def normalised_name(name: str) -> str:
    """ "Patient ID", "PatientId" and "patient_id" are one name."""
    return re.sub(r"[\W_]+", "", name.lower())
