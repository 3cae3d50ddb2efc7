"""Format numbers and lists for tables and prose."""

from collections.abc import Iterable

import numpy as np


def format_number(value: float, digits: int) -> str:
    """Format `value` with `digits` decimals, a typographic minus, and no negative zero."""
    return replace_minus(f"{value:z.{digits}f}")


def format_estimate(value: float, mcse: float) -> str:
    """Format a value and its Monte Carlo standard error, to the precision that the error supports.

    Examples
    --------
    >>> format_estimate(0.5307, 0.008)
    '0.531 ± 0.008'
    """
    if np.isnan(mcse) or mcse <= 0:
        return replace_minus(f"{value:.3g}")
    digits = 0 if mcse >= 10 else int(np.clip(-np.floor(np.log10(mcse)), 1, 8))
    return replace_minus(f"{value:.{digits}f} ± {mcse:.{digits}f}")


def replace_minus(text: str) -> str:
    """Replace the hyphens of formatted numbers by minus signs."""
    return text.replace("-", "\N{MINUS SIGN}")


def format_list(items: Iterable[object], conjunction: str = "and") -> str:
    """List `items` as in a sentence.

    Examples
    --------
    >>> format_list(["x", "m", "y"]), format_list([10, 20], "or"), format_list(["x"])
    ('x, m and y', '10 or 20', 'x')
    """
    *leading, last = list(map(str, items)) or [""]
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last
