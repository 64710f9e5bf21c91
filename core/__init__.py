"""The mathematics and the file formats. Nothing here imports Qt."""
