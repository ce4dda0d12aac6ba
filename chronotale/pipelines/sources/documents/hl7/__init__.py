"""HL7 version 2 messages of the types ADT, ORU and MDM.

Read `messages.py` first. `records.py` hands each message on: ADT to `admissions.py`, which reads the segments
of stays, diagnoses, procedures and allergies, and ORU and MDM to `observations.py`.
"""
