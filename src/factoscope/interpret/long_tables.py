"""Long tables, with a line for each variable or level on each axis or in each group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from factoscope.aliases import Label

Lines = dict[str, np.ndarray]  # views of blocks × items: only the lines that are kept are ever copied


def objects(values: Iterable[Label]) -> np.ndarray:
    """Labels as they are: tuples stay whole, and messages stay translatable."""
    return np.fromiter(values, object)


def lines(n_blocks: int, variables: Iterable[Any], levels: Iterable[Any] | None, **values: Any) -> Lines:
    """Each of `values` broadcasts to blocks × items. `block` numbers the axis or the group."""
    names = objects(variables)
    labels: dict[str, Any] = {
        "block": np.arange(n_blocks)[:, None],
        "variable": names,
        "level": None if levels is None else objects(levels),
    }
    return {name: np.broadcast_to(value, (n_blocks, len(names))) for name, value in (labels | values).items()}


def ranked(parts: Iterable[Lines], strength: str, alpha: float) -> pd.DataFrame:
    """The lines that are significant or have no test, the strongest first within each block."""
    kept = []
    for part in parts:
        chosen = ~(part["p_value"] > alpha) & ~np.isnan(part[strength])
        kept.append({name: values[chosen] for name, values in part.items()})
    table = {
        name: np.concatenate([part.get(name, np.full(len(part["block"]), np.nan)) for part in kept])
        for name in dict.fromkeys(name for part in kept for name in part)
    }
    # Rounded, so that the two levels of a variable, which tie, come in the same order on every machine.
    order = np.lexsort((-np.sign(table[strength]), -np.abs(table[strength]).round(10), table["block"]))
    return pd.DataFrame(
        {
            name: pd.Series(values[order], dtype=object) if values.dtype == object else values[order]
            for name, values in table.items()
        }
    )
