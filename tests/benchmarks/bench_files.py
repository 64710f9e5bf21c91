"""Opening large files, as far as a checked A and b."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, race
from scipy.io import loadmat, savemat

from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files


def open_file(path):
    assemble(read_files([path]), Choice())


def longest_stall(work):
    """The longest that this thread waits to run while another does the work."""
    with ThreadPoolExecutor(1) as pool:
        times = [time.perf_counter()]
        job = pool.submit(work)
        while not job.done():
            time.sleep(0.001)
            times.append(time.perf_counter())
        job.result()
    return float(np.diff(times).max(initial=0))


def compare(work, path, peer_name, peer, target):
    ours = partial(open_file, path)
    our_time, peer_time = race(ours, partial(peer, path), repeats=3)
    return Row(work, our_time, peer_name, peer_time, target, stall=longest_stall(ours))


def rows():
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tall.mat")
        savemat(path, {"A": random.random((50, 1_000_000)).T, "b": random.random(1_000_000)})
        yield compare("1,000,000×50 .mat", path, "scipy.io.loadmat", loadmat, 1 / 1.3)

        path = Path(folder, "long.csv")
        table = pd.DataFrame(random.normal(size=(20_000, 10)).round(6)).add_prefix("column")
        header, _, body = table.to_csv(index=False).partition("\n")
        path.write_text(f"{header}\n{body * round(100e6 / len(body))}", newline="")
        yield compare("100 MB .csv", path, "pandas.read_csv", pd.read_csv, 1)
        with_arrow = partial(pd.read_csv, engine="pyarrow")
        yield compare("100 MB .csv", path, "pandas.read_csv, pyarrow engine", with_arrow, None)

        body = (table * 1e5).map("{:,.2f}".format).to_csv(index=False, header=False)
        path.write_text(f"{header}\n{body * round(20e6 / len(body))}", newline="")
        grouped = partial(pd.read_csv, thousands=",")
        yield compare("20 MB .csv, thousands separators", path, "pandas.read_csv", grouped, None)
