import streamlit as st
from arrayscope.ui import layout
from arrayscope.ui.components.picture import picture
from arrayscope.links import Link

with layout.answer("a"):
    layout.headline("int32 [-1294967289]", "It `wrapped`.", lead="a + b", tone="surprise")
picture('<svg viewBox="0 0 400 20"><text y="15">hello</text></svg>', key="p")
layout.notice("bad <b>")
layout.table(["a", "b"], [["`1`", "2"]])
layout.link(Link("start"), "x")
