import sys

from arrayscope.cli import main

sys.exit(main())
