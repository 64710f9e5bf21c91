"""An assignment's questions beside the plots, to be set or to be answered."""
