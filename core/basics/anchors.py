"""The rule by which a change to one row finds that row in data that changed."""

from collections.abc import Collection, Sequence


def find_row_again(
    row: int | None, copies: int, equal_rows: Sequence[int], taken: Collection[int]
) -> int | None:
    """Return where a row is now, or None if it is gone or can't be told from its twins.

    Args:
        row: Where it was last seen.
        copies: How many rows held exactly its values when the user changed it.
        equal_rows: The rows that hold exactly those values now.
        taken: The rows that other changes have already found.
    """
    # With fewer twins than before, the one that was deleted may be this one.
    if len(equal_rows) < copies:
        return None
    free = [other for other in equal_rows if other not in taken]
    return row if row in free else next(iter(free), None)
