"""The row above every page: its title, the JAX in use, and the lecture controls."""

from html import escape

import jax
import streamlit as st

from arrayscope.links import TOPICS
from arrayscope.ui import controls, layout, share, state, widgets


def draw(title: str, summary: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="toolbar"):
        st.html(
            f'<div class="page-title"><h1>{escape(title)}</h1><span>{escape(summary)}</span></div>'
        )
        st.html(f'<span class="backend">JAX {jax.__version__} · CPU</span>', width="content")
        if state.page() in TOPICS:
            _predict_button()
        widgets.toggle(controls.PRESENT, "Present")
        panel = st.popover("Share", icon=":material/qr_code_2:", key="share", on_change="rerun")
        if panel.open:
            with panel:
                share.panel()


def _predict_button() -> None:
    hidden = layout.answer_hidden()
    st.button(
        "Reveal" if hidden else "Predict",
        icon=":material/visibility:" if hidden else ":material/visibility_off:",
        type="primary" if hidden else "secondary",
        shortcut="A",
        key="predict",
        on_click=state.put,
        args=(controls.HIDE, not hidden),
    )
