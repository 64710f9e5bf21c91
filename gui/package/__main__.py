"""`python -m descent_lab` is the `descent-lab` command."""

import sys

from descent_lab.gui.app.cli import main

if __name__ == "__main__":
    sys.exit(main())
