"""Shows a Plotly figure in the app's style.

`st.plotly_chart` builds a new chart, and draws it twice, whenever the figure changes. This one is
changed in place, in a third of the time and with no flicker.
"""

import importlib.resources

import plotly
import plotly.graph_objects as go
import plotly.io
from starlette.responses import FileResponse
from starlette.routing import Route

from pages.common import layout
from pages.common.components import mount

# Charts grow a little less than the type does, since a projector has no height to spare.
_PIXELS_PER_REM = 15
_PIXELS_PER_PRESENTED_REM = 19
_LIBRARY = f"plotly-{plotly.__version__}.js"

# chart.js has the style. Copying a template into each figure would take longer than the page.
plotly.io.templates.default = None


def chart(figure: go.Figure, *, key: str, alt: str, height: int = 320) -> None:
    """`alt` says what the chart shows. Set no font sizes or text colours in `figure`.

    `height` is in pixels at the usual type size. When presenting, it grows with the type.
    """
    rems = height / (_PIXELS_PER_PRESENTED_REM if layout.presenting() else _PIXELS_PER_REM)
    data = {"figure": figure.to_json(), "alt": alt, "rems": rems, "library": _LIBRARY}
    # Plotly puts its own style sheet in the document, which a shadow root would keep out.
    mount("chart", key=key, data=data, isolate_styles=False)


def library_route(base_path: str) -> Route:
    """Serves the plotly.js that came with Plotly. `base_path` is `server.baseUrlPath`."""
    file = str(importlib.resources.files("plotly") / "package_data" / "plotly.min.js")
    path = "/".join(filter(None, (base_path.strip("/"), _LIBRARY)))
    headers = {
        "cache-control": "public, max-age=31536000, immutable",
        # Otherwise Streamlit would compress these megabytes anew for each browser.
        "content-encoding": "identity",
    }
    return Route(f"/{path}", lambda _: FileResponse(file, headers=headers))
