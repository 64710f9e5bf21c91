"""Reads the full-width characters that Chinese and Japanese keyboards type."""

_FULL_WIDTH_OFFSET = 0xFEE0
_HALF_WIDTH = {
    **{code + _FULL_WIDTH_OFFSET: code for code in range(ord("!"), ord("~") + 1)},
    **str.maketrans("\u3000。、【】〔〕《》", " .,[][]<>"),
}


def half_width(text: str) -> str:
    """Return the text with ASCII digits, letters and punctuation in place of full-width ones.

    Unlike Unicode's NFKC form, this keeps each character's position, and leaves x² and ½ alone.
    """
    return text.translate(_HALF_WIDTH)
