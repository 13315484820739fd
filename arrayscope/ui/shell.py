"""The script that Streamlit runs: navigation, style and toolbar, then the page."""

import streamlit as st

from arrayscope.links import PAGES, TOPICS
from arrayscope.ui import layout, state, theme, toolbar, tour_bar

SUMMARIES = {
    "start": "",
    "promotion": "Which dtype comes out, and what happens to the values",
    "precision": "What a float really stores",
    "immutability": "Why an update gives a new array, and what that costs",
    "dispatch": "A call returns before its work is done",
    "fusion": "What jit compiles, and where the speed comes from",
    "devices": "Where an array lives, and where its result lands",
    "inspect": "Paste a script and see where its numbers went wrong",
    "exercises": "Checked for what values alone cannot show",
    "tour": "Predict, then reveal: for a lecture, or for reading alone",
}

pages = {
    name: st.Page(layout.script_of(name), title=title, url_path=name, default=name == "start")
    for name, title in PAGES.items()
    if layout.script_of(name).exists()
}
current = st.navigation(list(pages.values()), position="top")
name = current.url_path or "start"
title = "Arrayscope" if name == "start" else PAGES[name]
st.set_page_config(
    page_title=title if name == "start" else f"{title} · Arrayscope",
    page_icon=layout.script_of(name).parents[1] / "ui" / "icon.svg",
    layout="wide",
)
state.enter(name)
tour_bar.follow_link()
theme.apply(layout.presenting(), layout.answer_hidden() and name in TOPICS)
toolbar.draw(title, SUMMARIES[name])
current.run()
