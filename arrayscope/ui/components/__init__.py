"""Browser components: each is a NAME.js, with an optional NAME.css, in this folder."""

import functools
from pathlib import Path
from typing import Any

import streamlit as st


def mount(name: str, *, isolate_styles: bool = True, **options: Any) -> Any:
    """Draws a component; `options` (key, data, on_..._change) are Streamlit's."""
    # Registered on each use, because the registry belongs to the running server or test.
    component = st.components.v2.component(
        f"arrayscope_{name}",
        js=asset(f"{name}.js"),
        css=asset(f"{name}.css") or None,
        isolate_styles=isolate_styles,
    )
    return component(**options)


@functools.cache
def asset(file_name: str) -> str:
    path = Path(__file__).parent / file_name
    return path.read_text(encoding="utf-8") if path.exists() else ""
