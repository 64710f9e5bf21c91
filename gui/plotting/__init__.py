"""Assembles plots from pyqtgraph's items. A new view starts from `plot.Plot`."""
