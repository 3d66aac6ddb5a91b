"""What totals are called, and how far rounding can move them."""

import re

import numpy as np

from factoscope.core.types import Floats

TOTAL = (
    r"(grand |sub-?|sous-|column |col )?(tota(l|ls|ux|le|li|les|al|lt)|sum|summe|summa|som|somme|somma|soma"
    r"|suma|(ins)?gesamt|zusammen|jumlah|toplam|razem|ogółem|celkem|összesen|yhteensä|итого|всего"
    r"|合计|总计|合計|합계|المجموع)"
)
# These also name other things, so the numbers must bear them out.
MARGIN = r"all|overall|ensemble|margin(al)?e?s?|marges?|Σ"
_NAMES_TOTAL = re.compile(rf"(?i)(?<!\w)({TOTAL}|{MARGIN})(?![^\W_])")


def names_total(label: object) -> bool:
    """Whether a row's or a column's name holds a word for a total.

    >>> [names_total(label) for label in ("Total", "Nord zusammen", "Summer")]
    [True, True, False]
    """
    return bool(_NAMES_TOTAL.search(str(label)))


def last_digit(values: Floats) -> Floats:
    """What the last digit that each value shows is worth, from 1 down to 1e-8. A gap gives 1.

    >>> last_digit(np.array([120, 0.25, 0.1 + 0.2]))
    array([1.  , 0.01, 0.1 ])
    """
    sizes = np.abs(values)
    decimals = sum(np.abs(np.round(sizes, digits) - sizes) > 1e-13 * sizes for digits in range(8))
    return 10.0 ** -np.asarray(decimals)
