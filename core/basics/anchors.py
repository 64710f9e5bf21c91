"""The rule by which a change to one row finds that row in data that changed."""

from collections.abc import Collection, Sequence


def find_row_again(
    row: int | None, copies: int, equal_rows: Sequence[int], taken: Collection[int]
) -> int | None:
    """Return where a row is now, or None if it is gone or can't be told from its twins.

    It was last seen at `row`, when `copies` rows held its values. `equal_rows` hold them now, and
    other changes have found those that are `taken`.
    """
    # With fewer twins than before, the one that was deleted may be this one.
    if len(equal_rows) < copies:
        return None
    free = [other for other in equal_rows if other not in taken]
    return row if row in free else next(iter(free), None)
