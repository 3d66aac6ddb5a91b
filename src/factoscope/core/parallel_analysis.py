"""The eigenvalues that unrelated normal columns would give: the yardstick of Horn's parallel analysis."""

import numpy as np

from factoscope.core.types import Floats


def null_eigenvalues(
    n_rows: int,
    n_columns: int,
    *,
    variances: Floats | None = None,
    reduced: bool = False,
    n_draws: int = 100,
    random_state: int | np.random.Generator | None = 0,
) -> Floats:
    """One row of decreasing eigenvalues per draw, min(n_rows − 1, n_columns) of them.

    They are those of a correlation matrix, or, given `variances`, of a covariance matrix with that
    diagonal: what shuffling each column of a table would leave. The cost does not grow with `n_rows`.
    With `reduced`, which needs more rows than columns, they are those of the `reduced_matrix`.

    >>> draws = null_eigenvalues(1_000_000, 4, n_draws=20)
    >>> draws.shape, draws.mean(axis=0).round(1)
    ((20, 4), array([1., 1., 1., 1.]))
    """
    generator = np.random.default_rng(random_state)
    degrees = n_rows - 1
    rank = min(degrees, n_columns)
    deviations = 1.0 if variances is None else np.sqrt(variances)
    # Bartlett's decomposition: the R of a normal table's QR has χ on its diagonal and normals above it.
    above = np.triu(np.ones((rank, n_columns), dtype=bool), 1)
    root = np.zeros((rank, n_columns))
    draws = np.empty((n_draws, rank))
    for draw in draws:
        root[above] = generator.standard_normal(np.count_nonzero(above))
        np.fill_diagonal(root, np.sqrt(generator.chisquare(degrees - np.arange(rank))))
        scaled = root * (deviations / np.linalg.norm(root, axis=0))
        draw[:] = np.linalg.eigvalsh(reduced_matrix(scaled.T @ scaled) if reduced else scaled @ scaled.T)[
            ::-1
        ]
    return draws


def reduced_matrix(matrix: Floats) -> Floats:
    """With only the variance that the other columns explain on the diagonal."""
    return matrix - np.diag(1 / np.diag(np.linalg.inv(matrix)))


def count_above(observed: Floats, line: Floats) -> int:
    """How many leading eigenvalues exceed the line, stopping at the first that does not."""
    shared = min(len(observed), len(line))
    return int(np.logical_and.accumulate(observed[:shared] > line[:shared]).sum())
