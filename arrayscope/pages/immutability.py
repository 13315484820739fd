"""Immutability: why an update gives a new array, and what that costs."""

from arrayscope.ui import widgets
from arrayscope.ui.controls.immutability import VIEW
from arrayscope.ui.views.immutability import copy, purity, update

{"update": update, "purity": purity, "copy": copy}[widgets.views(VIEW)].draw()
