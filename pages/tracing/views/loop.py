"""A Python loop against `scan`, as the number of steps grows."""

import streamlit as st

from explorers.common.wording import times
from explorers.tracing import explain, loops
from pages.common import layout, measuring, widgets
from pages.common.components.chart import chart
from pages.common.components.picture import picture
from pages.tracing.controls import LENGTH, PRESETS
from pages.tracing.figures import CSS, growth


def draw() -> None:
    stage = layout.stage("beside")
    with stage.controls:
        length = widgets.slider(LENGTH, "Steps of the loop")
        layout.presets(PRESETS["loop"])
    progress = measuring.follow(loops.job(length))
    recorded, ladder = loops.recorded(length), loops.latest(progress.events)
    verdict, reason = explain.about_loops(recorded, ladder, length)
    with stage.headline:
        layout.headline(
            f"{len(recorded.loop):,} operations against {len(recorded.scan)}",
            progress.so_far(verdict) if ladder else progress.placeholder,
            lead=f"x = jnp.tanh(w @ x), {times(length)}",
            tone=measuring.tone(ladder.comparison) if ladder else "neutral",
        )
    with stage.picture:
        left, right = st.columns(2, gap="medium")
        with left:
            picture(growth.jaxprs(recorded), key="tracing-loop", css=CSS)
        with right:
            alt = f"The time to compile each version, against the number of steps. {verdict}"
            figure = growth.compile_times(ladder.rungs if ladder else (), length)
            chart(figure, key="tracing-times", alt=alt, height=290)
    with stage.why:
        layout.why(reason)
    measuring.status(progress, [ladder.conditions] if ladder else [])
    layout.code(loops.program(length))
    layout.practice("running_total", "a loop with scan")
