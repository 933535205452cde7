"""``python -m weld_cell`` is the ``weld`` command."""

import sys

from weld_cell.cli.main import main

sys.exit(main())
