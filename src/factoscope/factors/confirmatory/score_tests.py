"""Score tests of equality between groups, which need only the model that imposes it (Boos, 1992)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve

from factoscope.core.types import Flags, Floats, Integers
from factoscope.factors.confirmatory.estimation import Estimate
from factoscope.factors.confirmatory.fit_indices import Test

_ABSORBED = 1e-7


@dataclass(frozen=True)
class Constraints:
    """For some entries in each group but the first: the slope of the misfit, were they set free.

    `information` and `variability` are those of the slopes, less what the free parameters account for.
    """

    variables: Integers
    slopes: Floats
    information: Floats
    variability: Floats

    @classmethod
    def of(cls, estimate: Estimate, chosen: Flags) -> Self:
        parameters, points = estimate.parameters, estimate.minimum.points
        entries, at = parameters.entries, np.flatnonzero(chosen)

        def blocks(matrices: list[Floats]) -> tuple[Floats, Floats, Floats]:
            cross = np.zeros((parameters.count, len(matrices) - 1, len(at)))
            for group, (index, matrix) in enumerate(zip(parameters.index[1:], matrices[1:], strict=True)):
                cross[index[index >= 0], group] = matrix[index >= 0][:, at]
            own = block_diag(*(matrix[np.ix_(at, at)] for matrix in matrices[1:]))
            return parameters.assemble(matrices), cross.reshape(len(cross), -1), own

        free, cross, own = blocks([point.information(entries, entries)[0] for point in points])
        absorbed, sizes = cho_solve(cho_factor(free), cross), np.sqrt(np.diag(own))
        information = variability = own - cross.T @ absorbed
        if estimate.groups.method != "ML":
            free, cross, own = blocks(estimate.variabilities)
            variability = own - cross.T @ absorbed - absorbed.T @ cross + absorbed.T @ free @ absorbed
        slopes = np.concatenate([point.gradient(entries[at]) for point in points[1:]])
        variables, scale = np.tile(entries.row[at], len(points) - 1), np.outer(sizes, sizes)
        return cls(variables, slopes / sizes, information / scale, variability / scale)

    def weights(self, df: int) -> Floats:
        """The fall in misfit, were all set free, is a sum of `df` squared normals with these weights."""
        values, vectors = np.linalg.eigh(self.information)
        root = vectors[:, -df:] / np.sqrt(values[-df:])
        return np.linalg.eigvalsh(root.T @ self.variability @ root)

    def by_variable(self) -> dict[int, Test]:
        tests = {}
        for variable in np.unique(self.variables).tolist():
            own = np.flatnonzero(self.variables == variable)
            values, vectors = np.linalg.eigh(self.information[np.ix_(own, own)])
            root = vectors[:, values > _ABSORBED] / np.sqrt(values[values > _ABSORBED])
            if df := root.shape[1]:
                spread = root.T @ self.variability[np.ix_(own, own)] @ root
                slopes = self.slopes[own] @ root
                tests[variable] = Test(float(slopes @ np.linalg.pinv(spread, hermitian=True) @ slopes), df)
        return tests
