"""Precision: what a float really stores."""

import importlib

from arrayscope.ui.views.precision import parts

view = parts.choose_view().replace("-", "_")
importlib.import_module(f"arrayscope.ui.views.precision.{view}").draw()
