"""The roles that a user can have, in order of what they allow."""

from enum import IntEnum


class Role(IntEnum):
    """Each may do all that the ones before it may."""

    NONE = 0
    VIEWER = 1  # reads patients
    ANNOTATOR = 2  # corrects and signs off notes
    ADMIN = 3  # loads, trains, adjudicates, exports and erases
