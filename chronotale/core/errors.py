"""The one kind of error that is shown to people without a traceback."""


class ChronotaleError(Exception):
    """Something the user can mend. The message gives the cause and the cure in a line or two."""
