"""The rest of a long table, parsed by Arrow straight from the file as its first rows show how."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from descent_lab.core.files.layout import WHITESPACE, Layout, is_footer
from descent_lab.core.files.limits import check_shape
from descent_lab.core.files.lines import IGNORED
from descent_lab.core.files.numerals import MISSING
from descent_lab.core.files.workspace import Variable


class Irregular(Exception):
    """The rest is not just more rows of plain numbers, so it has to be read line by line."""


class Remainder(NamedTuple):
    path: Path
    offset: int

    def extend(self, first: dict[int, Variable], layout: Layout, mark: str) -> list[Variable]:
        """`first` has the columns of the first rows, by their places. The others were empty."""
        kinds = [first[j].kind if j in first else "empty" for j in range(layout.width)]
        numeric = [j for j, kind in enumerate(kinds) if kind == "double"]
        types = {"double": pa.float64(), "text": pa.binary(), "empty": pa.null()}
        if not numeric or not set(kinds) <= types.keys():
            raise Irregular
        gaps = [cell for cell in MISSING if cell or layout.separator != WHITESPACE]
        names = [str(j) for j in range(layout.width)]
        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offset)
            try:
                table = pyarrow.csv.read_csv(
                    file,
                    pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 22),
                    pyarrow.csv.ParseOptions(delimiter=layout.separator),
                    pyarrow.csv.ConvertOptions(
                        column_types={str(j): types[kind] for j, kind in enumerate(kinds)},
                        null_values=gaps,
                        decimal_point=mark,
                    ),
                )
            except pa.ArrowInvalid:
                raise Irregular from None
        # What is not data can pass for a row only through a column of text, or as all gaps.
        for j in (j for j, kind in enumerate(kinds) if kind == "text"):
            strays = f"\n|{IGNORED}" if j == 0 else "\n"
            last = [cell.decode(errors="replace") for cell in table[j][-20:].to_pylist()]
            if pc.any(pc.match_substring_regex(table[j], strays)).as_py() or any(
                is_footer([cell.strip(), "0"]) for cell in last
            ):
                raise Irregular
        table = table.select(numeric)
        at = first[numeric[0]].shape[0]
        check_shape("The table", (at + len(table), layout.width))
        values = np.empty((at + len(table), len(numeric)), order="F")
        values[:at] = np.hstack([first[j].values for j in numeric])
        for batch in table.to_batches():
            block = batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()
            if all(column.null_count for column in batch) and np.isnan(block).all(axis=1).any():
                raise Irregular
            values[at : at + len(block)] = block
            at += len(block)
        columns = {j: values[:, place : place + 1] for place, j in enumerate(numeric)}
        return [replace(v, shape=(at, 1), values=columns.get(j)) for j, v in first.items()]
