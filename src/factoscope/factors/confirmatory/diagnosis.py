"""What is wrong with a solution, in words: no convergence, no identification, or impossible values."""

from collections.abc import Iterator

import numpy as np

from factoscope.core.table import Table
from factoscope.factors.confirmatory.estimation import Estimate
from factoscope.factors.confirmatory.path_model import Role
from factoscope.factors.margins import sampled_rows
from factoscope.messages import listed, say

# Mardia's kurtosis over its normal value is about the factor by which χ² is inflated.
_HEAVY = 1.05
_MOST_ROWS = 2000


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
    """Whether the complete rows have tails heavy enough to mislead plain maximum likelihood."""
    values, weights, _ = sampled_rows(table)
    weights = np.ones(len(values)) if weights is None else weights
    usable = np.flatnonzero(~np.isnan(values).any(axis=1) & (weights > 0))
    usable, width = usable[:: 1 + len(usable) // (_MOST_ROWS + 20 * values.shape[1])], values.shape[1]
    if len(usable) < 2 * width:
        return []
    size, shares = weights[usable].sum(), weights[usable] / weights[usable].sum()
    centred = values[usable] - shares @ values[usable]
    centred /= np.abs(centred).max(axis=0).clip(1e-300)
    inverse = np.linalg.pinv((centred.T * shares) @ centred, hermitian=True)
    ratio = shares @ np.einsum("ri,ri->r", centred @ inverse, centred) ** 2 / (width * (width + 2))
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
