"""Writes course.mat and .npz: the lab's A and b are a stretch of MATLAB's default random stream."""

from pathlib import Path

import numpy as np
from scipy.io import savemat

if __name__ == "__main__":
    stream = np.random.RandomState(5489).random_sample(6150)
    a, b = stream[4100:6100].reshape((50, 40), order="F"), stream[6100:]
    savemat(str(Path(__file__).with_name("course.mat")), {"A": a, "b": b}, oned_as="column")
    np.savez(Path(__file__).with_name("course.npz"), A=a, b=b[:, None])
