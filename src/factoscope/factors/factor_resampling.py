"""A factor model fitted again on reweighted rows, with its factors lined up with the original ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from factoscope.core.row_count import RowCount
from factoscope.core.sampling_support import Support
from factoscope.core.types import Floats
from factoscope.model.resampling import Draw, Refits, cosines, drawn_weights, procrustes, require_same
from factoscope.tables.sources import Input


def factor_refits(
    source: Input,
    solve: Callable[[], tuple[Floats, Floats]],
    loadings: pd.DataFrame,
    eigenvalues: Floats,
    is_rotated: bool,
    generator: np.random.Generator,
) -> Refits:
    """`solve` gives the eigenvalues and the loadings of the source, under the weights that it then has.

    A rotation picks its own directions, so rotated factors are only matched and flipped, never turned.
    """
    from scipy.optimize import linear_sum_assignment

    frame, target = source.head, loadings.to_numpy()
    given = frame.weights
    require_same(solve()[0], eigenvalues)

    def draw() -> Draw:
        frame.weights = drawn_weights(given, frame.repeats, frame.n_rows, generator)
        values, moved = solve()
        likeness = cosines(target, moved)
        matches = linear_sum_assignment(-np.abs(likeness))
        if is_rotated:
            aligned = moved[:, matches[1]] * np.where(likeness[matches] < 0, -1, 1)
        else:
            aligned = moved @ procrustes(moved, target)
        return Draw(values, np.abs(likeness[matches]), {"columns": aligned})

    size = RowCount.of(frame.n_rows, given, frame.repeats).size
    return Refits(
        {"columns": loadings}, {"columns": Support.of_covariances(np.full(len(target), size))}, draw
    )
