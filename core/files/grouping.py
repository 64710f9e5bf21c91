"""Taking the thousands separators out of many rows at once."""

import numpy as np
import polars as pl

from descent_lab.core.files.layout import WHITESPACE

_MAX_GROUPS = 6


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
    digit, first = up_to_nine & (codes >= ord("0")), up_to_nine & (codes >= ord("1")) & opens
    before_digit = after(digit, -1)
    before_two = after(digit & before_digit, -1)
    in_first_three = first | after(first & before_digit) | after(first & before_two, 2)
    # Separators with exactly three digits after them, each of which must continue a number.
    groups = one_of(grouping) & before_two & after(digit & ~before_digit, -3)
    gone = latest = groups & after(in_first_three)
    for _ in range(_MAX_GROUPS):
        if not (latest := groups & after(latest, 4)).any():
            break
        gone |= latest
    return codes.filter(~gone).to_numpy().tobytes()
