"""Assigns patients to the training, tuning and held-out splits by a hash of their ids."""

import hashlib
from enum import StrEnum


def stable_hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest())


class Split(StrEnum):
    TRAIN = "train"
    TUNING = "tuning"
    HELD_OUT = "held_out"

    @classmethod
    def of(cls, patient_id: str) -> "Split":
        """70, 10 and 20 in a hundred, by a hash of the id, so that a patient stays put as data grows."""
        tenth = stable_hash(patient_id) % 10
        return cls.TRAIN if tenth < 7 else cls.TUNING if tenth == 7 else cls.HELD_OUT
