"""What the user is told when something fails."""

import logging
import traceback
from collections.abc import Callable

import streamlit as st

from chronotale.app.markup import notice
from chronotale.core.errors import ChronotaleError


def in_words(error: Exception) -> str:
    """The words of an error that is not ours may quote a patient's data, so only its stack is logged."""
    if isinstance(error, ChronotaleError):
        return str(error)
    stack = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("chronotale").error("Traceback of a %s:\n%s", type(error).__name__, stack)
    return "Chronotale failed to show this page. Nothing was lost. The terminal says where it failed."


def attempt(action: Callable[..., object], *arguments: object) -> None:
    """For a button's callback, which runs before the page does. The page then tells of a failure."""
    try:
        action(*arguments)
    except Exception as error:
        st.session_state["refusal"] = in_words(error)


def tell_refusal() -> None:
    if refusal := st.session_state.pop("refusal", None):
        notice(refusal)
