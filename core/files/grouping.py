"""Taking the thousands separators out of many rows at once."""

import numpy as np
import polars as pl

from descent_lab.core.files.layout import WHITESPACE

_MOST_GROUPS = 6


def ungrouped(data: bytes, grouping: str, separator: str) -> bytes:
    """Only a separator in its right place goes, so a cell like 12,34.5 is still no number."""
    # A truth value for each byte is one bit in Polars, which makes these many passes cheap.
    codes = pl.Series(np.frombuffer(data, np.uint8))

    def one_of(characters: str) -> pl.Series:
        found = codes == ord(characters[0])
        return found | one_of(characters[1:]) if characters[1:] else found

    def after(marked: pl.Series, distance: int = 1, at_edge: bool = False) -> pl.Series:
        return marked.shift(distance, fill_value=at_edge)

    if separator in f",{grouping}":  # it can lie inside a number, so only a quote surely opens one
        opens = after(one_of('"'))
    else:
        blank = "\t" if separator == WHITESPACE else " "
        opens = after(one_of(f'"\n{separator}{blank}'), at_edge=True)
    opens |= after(opens & one_of("-"))
    up_to_nine = codes <= ord("9")
    digit, leading = up_to_nine & (codes >= ord("0")), up_to_nine & (codes >= ord("1")) & opens
    two_digits = digit & after(digit, -1)
    leading |= after(leading) & digit | after(leading & after(two_digits, -1), 2)
    groups = one_of(grouping) & after(two_digits, -1) & after(digit & ~after(digit, -1), -3)
    gone = latest = groups & after(leading)
    for _ in range(_MOST_GROUPS):
        if not (latest := groups & after(latest, 4)).any():
            break
        gone |= latest
    return codes.filter(~gone).to_numpy().tobytes()
