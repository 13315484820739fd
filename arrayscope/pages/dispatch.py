"""A call returns before its work is done."""

import streamlit as st

from arrayscope.ui import layout, widgets
from arrayscope.ui.controls.dispatch import QUEUED, SIZE, VIEW, WAIT
from arrayscope.ui.views.dispatch import stopwatches, timeline

scale = 1.2 if layout.presenting() else 1.0
with st.container(horizontal=True, vertical_alignment="bottom"):
    view = widgets.views(VIEW)
    side = int(widgets.select(SIZE, "Size of x", width=round(170 * scale)))
    if view == "timeline":
        queued = widgets.number(QUEUED, "Products queued", width=round(160 * scale))
        wait = widgets.select(WAIT, "Then call", width=round(230 * scale))

if view == "timeline":
    timeline.draw(side, queued, wait)
else:
    stopwatches.draw(side)
layout.practice("honest_timer", "write a timer that does not lie")
