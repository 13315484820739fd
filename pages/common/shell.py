"""The script that Streamlit runs: navigation, style and toolbar, then the page."""

from pathlib import Path

import streamlit as st

from arrayscope.links import PAGES, SUMMARIES, TOPICS
from pages.common import (
    background,
    browser,
    in_one_piece,
    layout,
    live_answer,
    look_ahead,
    state,
    theme,
    toolbar,
    widgets,
)
from pages.common.tours import question, tour_bar

pages = {
    name: st.Page(layout.script_of(name), title=title, url_path=name, default=name == "start")
    for name, title in PAGES.items()
}
menu = {
    "": [page for name, page in pages.items() if name not in TOPICS],
    "Topics": [pages[name] for name in TOPICS],
}
state.begin_run()
current = st.navigation(menu, position="top")
name = current.url_path or "start"
title = "Arrayscope" if name == "start" else PAGES[name]
st.set_page_config(
    page_title=title if name == "start" else f"{title} · Arrayscope",
    page_icon=Path(__file__).with_name("icon.svg"),
    layout="wide",
)
widgets.take_changes()
background.collect()
with in_one_piece.sending(), look_ahead.giving_way(), state.showing(name):
    theme.apply(layout.presenting(), layout.answer_hidden())
    redirect = tour_bar.redirect()
    browser.install(steps=tour_bar.steps(), redirect=redirect)
    if redirect is None:
        toolbar.draw(title, SUMMARIES[name])
        # Always there, so that starting or ending a tour does not rebuild the page below it.
        with st.container(key="tour-question", gap="xsmall"):
            listener = question.draw()
        with live_answer.heard_by(listener):
            current.run()
        background.watch()
