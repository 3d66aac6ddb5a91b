"""From a correlation matrix to a rotated solution, with notes on whatever went wrong on the way."""

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.factors.extraction import EXTRACTIONS, LEAST_UNIQUENESS, Extraction
from factoscope.factors.matrices import degrees_of_freedom
from factoscope.factors.rotation import factor_names, positive_signs
from factoscope.messages import listed, say


def choose_count(found: int, n_items: int, method: str, general: bool) -> tuple[int, list[str]]:
    """The factors to fit, and notes: those `found`, a `general` one, and no more than can be identified."""
    if found == 0:
        return 1, [say("No factor stands out from chance in parallel analysis. One was fitted all the same.")]
    count = most = found + (general and found > 1)
    while method != "principal" and most > 1 and degrees_of_freedom(n_items, most) < 0:
        most -= 1
    note = say(
        "Parallel analysis suggests {count} factors, but the items can identify only {most}.",
        count=count,
        most=most,
    )
    return most, [note] if most < count else []


def extract(
    matrix: pd.DataFrame, n_factors: int, method: str, max_iter: int, tol: float
) -> tuple[pd.DataFrame, Extraction, list[str]]:
    """The unrotated loadings without null factors, how the extraction ended, and notes."""
    names = matrix.columns
    notes: list[str] = []
    most = len(names) - (method != "principal")
    if n_factors > most:
        raise DataError(
            say(
                "{count} items give at most {most} factor(s), not {n_factors}. Lower n_factors.",
                count=len(names),
                most=most,
                n_factors=n_factors,
            )
        )
    extraction = EXTRACTIONS[method](matrix.to_numpy(), n_factors, max_iter, tol)
    loadings = extraction.loadings
    if method != "principal":
        loadings = loadings[:, (loadings**2).sum(axis=0) > 1e-6]
    if not loadings.shape[1]:
        loadings = np.zeros((len(names), 1))
        notes.append(say("The items are exactly uncorrelated: they have no common factor, and no loadings."))
    elif loadings.shape[1] < n_factors:
        notes.append(
            say("Factors left out, having no variance: {count}.", count=n_factors - loadings.shape[1])
        )
    if method != "principal" and degrees_of_freedom(*loadings.shape) < 0:
        notes.append(
            say(
                "Too many factors ({count}) for {n_items} items: other loadings would fit as well.",
                count=loadings.shape[1],
                n_items=len(names),
            )
        )
    if not extraction.converged:
        notes.append(
            say(
                "The extraction did not converge in {count:,} iterations. Raise max_iter, or use "
                "fewer factors.",
                count=extraction.iterations,
            )
        )
    if extraction.heywood.any():
        notes.append(
            say(
                "Heywood case: the uniqueness of {names} is held at its bound of {bound}. There may be too "
                "many factors, or too few rows.",
                names=listed(names[extraction.heywood]),
                bound=LEAST_UNIQUENESS,
            )
        )
    signed = loadings * positive_signs(loadings)
    return pd.DataFrame(signed, names, factor_names(signed.shape[1])), extraction, notes
