"""The window and the command line."""

import sys

if sys.platform == "win32":
    import ctypes
    from contextlib import suppress

    # Qt wants Windows' own ICU. Anaconda has one of the same name whose functions have other
    # names, and whichever is loaded first is the one that Qt gets.
    with suppress(OSError):
        ctypes.WinDLL("icuuc.dll", winmode=0x800)  # LOAD_LIBRARY_SEARCH_SYSTEM32
