"""Shows a Plotly figure in the app's style."""

import plotly.graph_objects as go
import streamlit as st

from pages.common import layout

# Charts grow a little less than the type does, since a projector has no height to spare.
_PIXELS_PER_REM = 15
_PIXELS_PER_PRESENTED_REM = 19


def show(figure: go.Figure, *, key: str, alt: str, height: int = 320) -> None:
    """`alt` says what the chart shows. Set no font sizes or text colours in `figure`.

    `height` is in pixels at the usual type size. When presenting, it grows with the type.
    """
    # Plotly makes room for text of this size; the presenter's style sheet then scales the text.
    size = 23 if layout.presenting() else 13
    font = {"size": size}
    axis = {"tickfont": font, "title_font": font, "automargin": True}
    figure.update_layout(
        font=font,
        legend={"font": font, "orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        hoverlabel={"font": font},
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        dragmode=False,
        # The frame decides, but a chart that starts at another height is drawn twice.
        height=height,
    )
    figure.update_xaxes(**axis).update_yaxes(**axis).update_annotations(font_size=size)
    rems = height / (_PIXELS_PER_PRESENTED_REM if layout.presenting() else _PIXELS_PER_REM)
    frame = f"chart-{key}"
    st.html(
        f"<style>[data-testid=stLayoutWrapper]:has(> .st-key-{frame}), .st-key-{frame} "
        f"{{ height: {rems:.4f}rem; flex: none; overflow: hidden }}</style>"
    )
    st.container(key=frame, height=height, border=False).plotly_chart(
        figure, key=key, alt=alt, height="stretch", config={"displayModeBar": False}
    )
