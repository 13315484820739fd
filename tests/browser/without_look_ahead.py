"""Serves the app without computing presets that no test is going to click.

The tests that start a server of their own run with it.
"""

import sys

from arrayscope.cli import main
from pages.common import look_ahead

look_ahead.start = lambda: None
sys.exit(main())
