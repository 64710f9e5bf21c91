"""Opening large files, as far as a checked A and b."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, longest_stall, race
from scipy.io import loadmat, savemat

from descent_lab.core.files.choice import Choice
from descent_lab.core.files.dataset import assemble
from descent_lab.core.files.reading import read_files


def open_file(path):
    assemble(read_files([path]), Choice())


def compare(work, path, peer_name, peer, target):
    ours = partial(open_file, path)
    our_time, peer_time = race(ours, partial(peer, path), repeats=5)
    return Row(work, our_time, peer_name, peer_time, target, stall=longest_stall(ours))


def tables(random):
    """What each is, its text, and what pandas has to be told of it."""
    full = pd.DataFrame(random.normal(size=(20_000, 10))).add_prefix("column")
    short = full.round(6)
    whole = pd.DataFrame(random.integers(1000, size=(20_000, 30))).add_prefix("column")
    wide = pd.DataFrame(random.normal(size=(500, 1000)).round(4)).add_prefix("column")
    mixed = full.iloc[:, :6].round(4).mask(random.random((20_000, 6)) < 0.002)
    mixed.insert(0, "name", random.choice(["north", "south east", "west, upper"], 20_000))
    mixed.insert(1, "day", pd.date_range("2000", periods=20_000))
    german = {"sep": ";", "decimal": ","}
    yield "six decimals", short.to_csv(index=False), {}
    yield "every digit", full.to_csv(index=False), {}
    yield "as numpy.savetxt writes it", full.to_csv(index=False, float_format="%.18e"), {}
    yield "whole numbers", whole.to_csv(index=False), {}
    yield "1,000 columns", wide.to_csv(index=False), {}
    yield "text, dates and gaps", mixed.to_csv(index=False), {}
    times = pd.date_range("2024", periods=20_000, freq="s")
    yield "a time in each row", short.iloc[:, :4].set_index(times).to_csv(), {}
    yield "decimal commas", short.to_csv(index=False, **german), german
    yield "aligned by spaces", short.to_string(index=False) + "\n", {"sep": r"\s+"}
    amounts = (full * 1e5).map("{:,.2f}".format)
    yield "thousands separators", amounts.to_csv(index=False), {"thousands": ","}


def tall_mat(folder):
    random, path = np.random.default_rng(0), Path(folder, "tall.mat")
    savemat(path, {"A": random.random((50, 1_000_000)).T, "b": random.random(1_000_000)})
    return compare("Reading a .mat, 1,000,000×50", path, "SciPy's loadmat", loadmat, 1 / 1.3)


def rows():
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        yield tall_mat(folder)
        path = Path(folder, "long.csv")
        for kind, text, options in tables(random):
            header, _, body = text.partition("\n")
            path.write_text(f"{header}\n{body * round(100e6 / len(body))}", newline="")
            peer = partial(pd.read_csv, **options)
            yield compare(f"100 MB .csv, {kind}", path, "pandas.read_csv", peer, 1 / 2)
