"""Each page's query parameters (`CONTROLS`) and presets, one module a page."""

import importlib

from arrayscope.ui.control import Controls, Flag, Integer, Text

PRESENT = Flag("present")
HIDE = Flag("hide")
TOUR = Text("tour", "", max_length=40)
STEP = Integer("step", 1, 1, 1000)
SHARED: Controls = (PRESENT, HIDE, TOUR, STEP)
"""Controls that every page has, and that follow the visitor from page to page."""


def of_page(page: str) -> Controls:
    controls: Controls = importlib.import_module(f"{__name__}.{page}").CONTROLS
    return controls
