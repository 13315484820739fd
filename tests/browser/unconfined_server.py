"""Serves the app as on a machine that cannot confine code."""

import sys

from arrayscope.cli import main
from arrayscope.runner.pool import Confinement, Pool

Pool._test_confinement = lambda self: Confinement(False, "this kernel is too old")
sys.exit(main())
