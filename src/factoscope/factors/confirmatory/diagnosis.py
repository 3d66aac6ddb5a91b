"""What is wrong with a solution, in words: no convergence, no identification, or impossible values."""

from collections.abc import Iterator

import numpy as np

from factoscope.core.table import Table
from factoscope.factors.confirmatory.estimation import Estimate
from factoscope.factors.confirmatory.path_model import Role
from factoscope.messages import listed, say

# Mardia's kurtosis over its normal value is about the factor by which χ² is inflated.
_HEAVY = 1.05
_MOST_ROWS = 1000
_FEWEST_VALUES = 5  # Rhemtulla, Brosseau-Liard and Savalei (2012)


def diagnose(estimate: Estimate) -> Iterator[str]:
    parameters = estimate.parameters
    entries, names = parameters.entries, parameters.variables
    if not estimate.minimum.converged:
        yield say(
            "The model did not converge in {count:,} iterations, so it has no fit indices or standard "
            "errors. The estimate furthest out is {name}. Simplify the model there, or explore the items "
            "first.",
            count=estimate.minimum.iterations,
            name=parameters.describe(
                int((np.abs(parameters.values).max(axis=0) * ~entries.are(Role.THRESHOLD)).argmax())
            ),
        )
        return
    if estimate.flat.any():
        flat = np.isin(parameters.index, np.flatnonzero(estimate.flat)).any(axis=0)
        yield say(
            "These data do not identify the model, so it has no fit indices or standard errors: other values "
            "of {name} would fit as well. A factor may have too few items that load on it.",
            name=parameters.describe(int(flat.argmax())),
        )
        return
    negative = entries.are(Role.RESIDUAL_VARIANCE, Role.FACTOR_VARIANCE) & (parameters.values < 0).any(axis=0)
    if negative.any():
        yield say(
            "Negative residual variance (a Heywood case) for {names}: the solution is improper. The model "
            "may be wrong there, or the rows too few.",
            names=listed(names[row] for row in entries.row[negative]),
        )
        return
    for values in parameters.values:
        sources = np.eye(len(names))
        rows, columns = entries.row[entries.is_covariance], entries.column[entries.is_covariance]
        sources[rows, columns] = sources[columns, rows] = values[entries.is_covariance]
        eigenvalues, vectors = np.linalg.eigh(sources)
        if eigenvalues[0] < -1e-8:
            yield say(
                "The correlations estimated among {names} are impossible, as one beyond 1 is: the solution "
                "is improper. The data do not tell them apart.",
                names=listed(names[at] for at in np.flatnonzero(np.abs(vectors[:, 0]) > 0.3)),
            )
            return


def normality_notes(table: Table) -> list[str]:
    """Whether the complete rows are too coarse, or have tails too heavy, for plain maximum likelihood."""
    width = table.n_numbers
    rows = np.arange(0, table.n_rows, 1 + table.n_rows // (_MOST_ROWS + 5 * width))
    sample = table if len(rows) == table.n_rows else table.take(rows)
    values, weights = (
        sample.numbers.to_array(),
        np.ones(len(rows)) if sample.weights is None else sample.weights,
    )
    usable = ~np.isnan(values).any(axis=1) & (weights > 0)
    if usable.sum() < 2 * width:
        return []
    values, size, shares = values[usable], weights[usable].sum(), weights[usable] / weights[usable].sum()
    if (
        np.median(
            np.count_nonzero(np.diff(np.sort(values[:: 1 + len(values) // 300], axis=0), axis=0), axis=0)
        )
        < _FEWEST_VALUES - 1
    ):
        note = say(
            "Most items take fewer than five values, so maximum likelihood understates their loadings and "
            "misjudges the fit. Use the ordinal option."
        )
        return [note]
    centred = values - shares @ values
    try:
        root = np.linalg.inv(np.linalg.cholesky((centred.T * shares) @ centred))
    except np.linalg.LinAlgError:
        return []
    whitened = centred @ root.T
    ratio = shares @ np.einsum("ri,ri->r", whitened, whitened) ** 2 / (width * (width + 2))
    ratio *= (size + 1) / (size - 1)
    if ratio < max(_HEAVY, 1 + 3 * np.sqrt(8 / (width * (width + 2) * size))):
        return []
    note = say(
        "The items have heavier tails than normal ones (Mardia's kurtosis is {ratio:.2f} times theirs), "
        "which inflates χ² and shrinks the standard errors. Use the robust option, or the ordinal one for "
        "ratings.",
        ratio=float(ratio),
    )
    return [note]
