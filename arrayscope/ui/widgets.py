"""Streamlit widgets tied to controls. Each returns the control's value.

A widget's key is "<page>-<parameter>". Extra keyword arguments go to Streamlit.

The current value is also the widget's default. Streamlit sends a value from the session only once,
and a widget that the browser mounts after the next run would never see it.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from arrayscope.ui import state
from arrayscope.ui.control import Choice, Control, Flag, Integer, Text

T = TypeVar("T")
After = Callable[[], None] | None
"""Runs once the visitor has changed the control, to adjust others."""


def select(control: Choice, label: str, *, after: After = None, **options: Any) -> str:
    return _pick(st.selectbox, control, label, after, options)


def segments(control: Choice, label: str, *, after: After = None, **options: Any) -> str:
    return _pick(st.segmented_control, control, label, after, {"required": True, **options})


def views(control: Choice) -> str:
    """The row that switches between a page's views; only the chosen one is computed."""
    return segments(control, "View", label_visibility="collapsed")


def toggle(control: Flag, label: str, *, after: After = None, **options: Any) -> bool:
    value = state.get(control)
    st.toggle(label, value, **_tie(control, value, after), **options)
    return value


def slider(control: Integer, label: str, *, after: After = None, **options: Any) -> int:
    value = state.get(control)
    bounds = control.lowest, control.highest
    st.slider(label, *bounds, value, **_tie(control, value, after), **options)
    return value


def number(control: Integer, label: str, *, after: After = None, **options: Any) -> int:
    value = state.get(control)
    bounds = control.lowest, control.highest
    st.number_input(label, *bounds, value, **_tie(control, value, after), **options)
    return value


def steps(control: Choice, label: str, *, after: After = None, **options: Any) -> str:
    """A slider over a choice's options."""
    return _pick(st.select_slider, control, label, after, options)


def text(
    control: Text, label: str, *, if_empty: str = "", after: After = None, **options: Any
) -> str:
    value = state.get(control) or if_empty
    st.text_input(label, value, **_tie(control, value, after), autocomplete="off", **options)
    return value


def _pick(
    widget: Callable[..., object],
    control: Choice,
    label: str,
    after: After,
    options: dict[str, Any],
) -> str:
    """`only=[...]` narrows the options; a value outside them gives way to the first."""
    offered: Sequence[str] = options.pop("only", list(control.options))
    value = state.get(control) if state.get(control) in offered else offered[0]
    options |= {
        st.selectbox: {"index": offered.index(value)},
        st.segmented_control: {"default": value},
        st.select_slider: {"value": value},
    }[widget]
    widget(label, offered, format_func=control.label, **_tie(control, value, after), **options)
    return value


def _tie(control: Control[T], value: T, after: After) -> dict[str, Any]:
    key = f"{state.page()}-{control.name}"
    # Setting it needlessly would overwrite what the visitor is typing or dragging.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value

    def changed() -> None:
        if st.session_state[key] is not None:
            state.put(control, st.session_state[key])
            if after:
                after()

    return {"key": key, "on_change": changed}
