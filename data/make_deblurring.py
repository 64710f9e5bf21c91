"""Writes deblurring.mat: a drawn picture, a Gaussian blur of it, and 1 % noise."""

from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.io import savemat

SIDE, SPREAD, REACH = 32, 1.4, 5

if __name__ == "__main__":
    down, across = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    from_centre = np.hypot(across - 0.5, down - 0.5)
    picture = np.where(from_centre < 0.42, 1.0, 0.0)
    for eye in (0.36, 0.64):
        picture[np.hypot(across - eye, (down - 0.38) / 1.4) < 0.055] = 0
    picture[(abs(from_centre - 0.24) < 0.035) & (down > 0.6)] = 0

    offsets = np.arange(-REACH, REACH + 1)
    weights = np.exp(-0.5 * (offsets / SPREAD) ** 2)
    along = sparse.diags_array(weights / weights.sum(), offsets=offsets, shape=(SIDE, SIDE))
    blur = sparse.kron(along, along, format="csc")
    blurred = blur @ picture.ravel("F")
    noise = np.random.RandomState(0).standard_normal(SIDE * SIDE)
    b = blurred + 0.01 * np.linalg.norm(blurred) * noise / np.linalg.norm(noise)
    path, variables = (
        Path(__file__).with_name("deblurring.mat"),
        {"A": blur, "b": b, "x_true": picture},
    )
    savemat(str(path), variables, oned_as="column", do_compression=True)
