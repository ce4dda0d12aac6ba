"""HL7 version 2 messages of the types ADT, ORU and MDM. Read `messages.py` first, then `records.py`."""
