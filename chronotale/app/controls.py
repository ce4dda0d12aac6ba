"""Widgets whose state is the URL, so that a reload or a link shows the same view."""

from collections.abc import Callable, Mapping

import streamlit as st

from chronotale.app import query_params


def chosen(parameter: str, options: Mapping[str, object], default: str | None = None) -> str:
    return (
        query_params.text(parameter)
        if query_params.text(parameter) in options
        else default or next(iter(options))
    )


def select(
    label: str,
    parameter: str,
    options: Mapping[str, str],
    *,
    default: str | None = None,
    width: int | None = None,
    resets: tuple[str, ...] = (),
) -> str:
    """Its options are shown as plain text."""
    value = chosen(parameter, options, default)
    pick(
        label,
        options,
        value,
        lambda new: query_params.change(**{parameter: new or None}, **dict.fromkeys(resets)),
        width,
    )
    return value


def pick(
    label: str,
    options: Mapping[str, str],
    value: str,
    on_pick: Callable[[str], None],
    width: int | None = None,
) -> None:
    """A list that shows `value`, whatever was clicked last. Equal names are told apart by a number."""
    by_name: dict[str, str] = {}
    for option, name in options.items():
        by_name[name if name not in by_name else f"{name} ({len(by_name) + 1})"] = option
    key = f"pick {label}"
    st.session_state[key] = next(name for name, option in by_name.items() if option == value)
    st.selectbox(
        label,
        by_name,
        key=key,
        on_change=lambda: on_pick(by_name[st.session_state[key]]),
        label_visibility="collapsed",
        width=width or "stretch",
    )


def switch(label: str, parameter: str, options: Mapping[str, str], default: str | None = None) -> str:
    """Its options are read as Markdown, so they must be our own words."""
    key = f"switch {parameter}"
    st.session_state[key] = value = chosen(parameter, options, default)
    st.segmented_control(
        label,
        options,
        format_func=options.__getitem__,
        required=True,
        key=key,
        on_change=lambda: query_params.change(**{parameter: st.session_state[key]}),
        label_visibility="collapsed",
    )
    return value
