"""The script that Streamlit runs: navigation, style and toolbar, then the page."""

import streamlit as st

from arrayscope.links import PAGES, SUMMARIES, TOPICS
from arrayscope.ui import layout, state, theme, toolbar, tour_bar

pages = {
    name: st.Page(layout.script_of(name), title=title, url_path=name, default=name == "start")
    for name, title in PAGES.items()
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
tour_bar.navigate()
theme.apply(layout.presenting(), layout.answer_hidden() and name in TOPICS)
toolbar.draw(title, SUMMARIES[name])
current.run()
