"""How many factors to keep: those that beat chance, and that items can be said to measure."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from factoscope.core.noise import UnrelatedVariables
from factoscope.core.parallel_analysis import count_above, null_eigenvalues, reduced_matrix
from factoscope.core.retention_rules import DRAWS, RULES, WIDEST_MAP, Scree
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.factors import criteria
from factoscope.factors.extraction import minimum_residual
from factoscope.factors.gradient_projection import best_rotation
from factoscope.factors.margins import without_difficulty
from factoscope.factors.matrices import with_diagonal
from factoscope.factors.rotation import factor_names
from factoscope.factors.scale_keys import scale_keys
from factoscope.messages import say

_LEAST_EIGENVALUE = 0.25  # of a factor that only the reduced matrix shows
_DISTINCT = 0.85  # the usual bound on the heterotrait-monotrait ratio


@dataclass(frozen=True)
class Retention:
    """The evidence on the number of factors. `expansion` is that of `Margins`, for items of few values."""

    pearson: Floats
    n_obs: float
    expansion: Floats | None
    seed: int

    @cached_property
    def count(self) -> int:
        """Zero if nothing stands out from chance."""
        with single_threaded_blas():
            if self.expansion is None:
                return self._count_in(self.pearson, 0, len(self.pearson))
            # Each count is given the chance to explain the next factor away as the items' difficulty.
            count, most = 0, len(self.pearson) // 2
            matrix = self.pearson
            while count < most and (found := self._count_in(matrix, count, most)) > count:
                # Difficulty adds about one false factor to each true one, so half of those found are safe.
                count = max(count + 1, found // 2)
                matrix = without_difficulty(self.pearson, self.expansion, count)
            return count

    @property
    def method(self) -> str:
        sentence = say(
            "The number of factors was assessed by parallel analysis of the full and the reduced "
            "correlation matrices, at the 95th percentile; each factor had to be the main one of two items, "
            "with oblimin loadings of 0.3 or more, and distinct from the others (heterotrait–monotrait ratio "
            "under 0.85)."
        )
        if self.expansion is None:
            return sentence
        return say(
            "{method} For items of few values, the correlations were first corrected for unequal difficulty, "
            "under a normal ogive model.",
            method=sentence,
        )

    @cached_property
    def scree(self) -> Scree:
        """Of Pearson's correlations, whichever were factored: those are what chance is simulated for."""
        width, values = len(self.pearson), np.linalg.eigvalsh(self.pearson)[::-1]
        matrix = self.pearson if width <= WIDEST_MAP else None
        return Scree(values, float(width), width, width, _noise(*self._shape), matrix, DRAWS, self.seed)

    @cached_property
    def by_rule(self) -> dict[str, int]:
        """What each of the classical rules would keep."""
        with single_threaded_blas():
            counts = {name: rule(self.scree) for name, rule in RULES.items()}
        if (reduced := _reduced_eigenvalues(self.pearson)) is not None:
            counts["parallel_reduced"] = count_above(reduced, _reduced_line(*self._shape, self.seed))
        return {name: count for name, count in counts.items() if count is not None}

    def table(self) -> pd.DataFrame:
        reduced = _reduced_eigenvalues(self.pearson)
        columns = {
            "observed": self.scree.values,
            "mean": _draws(*self._shape, self.seed, reduced=False).mean(axis=0),
            "threshold": _full_line(*self._shape, self.seed),
            "reduced": np.nan if reduced is None else reduced,
            "reduced_threshold": _reduced_line(*self._shape, self.seed),
        }
        return pd.DataFrame(columns, factor_names(len(self.pearson)))

    @property
    def _shape(self) -> tuple[int, int]:
        return max(round(self.n_obs), len(self.pearson) + 1), len(self.pearson)

    def _count_in(self, matrix: Floats, least: int, most: int) -> int:
        """The full matrix misses correlated factors. The reduced one finds them, and minor ones too."""
        count = full = count_above(np.linalg.eigvalsh(matrix)[::-1], _full_line(*self._shape, self.seed))
        reduced = _reduced_eigenvalues(matrix)
        if reduced is not None and reduced[full] > _LEAST_EIGENVALUE:
            line = np.maximum(_reduced_line(*self._shape, self.seed), _LEAST_EIGENVALUE)
            count = max(full, count_above(reduced, line))
        count = min(count, most, len(matrix) // 2)
        while count > max(least, min(full, 1)):
            if (measured := _measured_factors(matrix, count, self.seed)) == count:
                break
            count = min(count - 1, (count + measured + 1) // 2)
        return count


def _measured_factors(matrix: Floats, count: int, seed: int) -> int:
    """How many oblimin factors are the main one of two items, and distinct from those before them.

    Minor factors cut a scale into parts whose items correlate almost as much across as within. The ratio
    of the two (Henseler, Ringle and Sarstedt, 2015) shows it, where oblimin's own correlations do not.
    """
    loadings = minimum_residual(matrix, count, 200, 1e-4).loadings
    loadings = loadings[:, (loadings**2).sum(axis=0) > 1e-6]
    if loadings.shape[1] > 1:
        loadings = loadings @ best_rotation(loadings, criteria.quartimin, True, 4, 500, seed).matrix
    keys = scale_keys(loadings) if loadings.size else loadings
    keys = keys[:, np.abs(keys).sum(axis=0) >= 2]
    sizes = np.abs(keys).sum(axis=0)
    means = keys.T @ with_diagonal(matrix, 0.0) @ keys / (np.outer(sizes, sizes) - np.diag(sizes))
    alike = means**2 >= _DISTINCT**2 * np.outer(np.diag(means), np.diag(means))
    return int((~np.tril(alike, -1).any(axis=1)).sum())


def _reduced_eigenvalues(matrix: Floats) -> Floats | None:
    """None for a pairwise matrix that is not positive definite, which has no multiple correlations."""
    if np.linalg.eigvalsh(matrix)[0] <= 0:
        return None
    return np.linalg.eigvalsh(reduced_matrix(matrix))[::-1]


def _noise(n_rows: int, n_items: int) -> UnrelatedVariables:
    return UnrelatedVariables(n_rows, np.ones(n_items), np.ones(n_items, int))


@lru_cache(maxsize=8)
def _full_line(n_rows: int, n_items: int, seed: int) -> Floats:
    with single_threaded_blas():
        return _noise(n_rows, n_items).line(float(n_items), DRAWS, seed)


def _reduced_line(n_rows: int, n_items: int, seed: int) -> Floats:
    return np.quantile(_draws(n_rows, n_items, seed, reduced=True), 0.95, axis=0)


@lru_cache(maxsize=8)
def _draws(n_rows: int, n_items: int, seed: int, reduced: bool) -> Floats:
    # The eigenvalues of larger matrices vary less from draw to draw, so fewer draws do.
    n_draws = int(np.clip(4000 // n_items, 20, DRAWS))
    with single_threaded_blas():
        return null_eigenvalues(n_rows, n_items, reduced=reduced, n_draws=n_draws, random_state=seed)
