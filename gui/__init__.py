"""The window and the command line."""

import descent_lab.gui._pending
