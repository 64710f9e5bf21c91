import os

# The same windows, sizes and focus with or without a display. Set it yourself to watch.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
