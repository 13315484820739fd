"""Precision: what a float really stores."""

from pages.common import layout, widgets
from pages.precision.controls import VIEW
from pages.precision.views import (
    formats,
    jit,
    late_x64,
    matmul,
    number,
    order,
    overflow,
    own,
    spellings,
)
from pages.precision.views import sum as running_sum

VIEWS = {
    "number": number,
    "formats": formats,
    "order": order,
    "overflow": overflow,
    "late-x64": late_x64,
    "sum": running_sum,
    "jit": jit,
    "spellings": spellings,
    "matmul": matmul,
    "own": own,
}

view = widgets.views(VIEW, apart=True, same_as={"formats": "number"})
with layout.view(waits=view == "own"):
    VIEWS[view].draw()
