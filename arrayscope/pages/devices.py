"""Where an array lives, and where its result lands."""

import streamlit as st

from arrayscope.explorers.devices.remote import UnavailableError
from arrayscope.ui import layout, state
from arrayscope.ui.controls.devices import VIEW
from arrayscope.ui.views.devices import placement, sharding

try:
    {"placement": placement, "sharding": sharding}[state.get(VIEW)].draw()
except UnavailableError as error:
    layout.notice(f"The simulated devices did not answer. {error}")
    st.button("Try again")
