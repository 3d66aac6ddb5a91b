"""The tests that rows with gaps would give if they were complete (Zhang and Savalei, 2023).

Gaps hide misfit, so indices from the likelihood's own χ² flatter a model. These tests compare it with the
saturated moments instead, and their scaling takes the sampling error of those moments into account.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solve

from factoscope.factors.confirmatory.fit_indices import Test
from factoscope.factors.confirmatory.likelihood import NormalSample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Entries, Implied, Role


def completed_tests(parameters: Parameters, samples: Sequence[NormalSample], df: int) -> tuple[Test, Test]:
    """That of the model, and that of unrelated items."""
    width = len(parameters.specification.items)
    items = np.arange(width)
    unrelated = Entries.of((Role.RESIDUAL_VARIANCE, items, items), (Role.INTERCEPT, items, width))
    values = np.array([np.append(np.diag(each.covariance), each.means) for each in samples])
    specification = replace(parameters.specification, factors=parameters.specification.factors[:0])
    baseline = Parameters(specification, unrelated, values, np.arange(values.size).reshape(values.shape))
    return _test(parameters, samples, df), _test(baseline, samples, len(samples) * width * (width - 1) // 2)


def _test(parameters: Parameters, samples: Sequence[NormalSample], df: int) -> Test:
    entries, misfit, whole, informations, spreads = parameters.entries, 0.0, 0.0, [], []
    for sample, implied in zip(samples, parameters.implied, strict=True):
        complete = NormalSample(sample.size, sample.moments, sample.moments * sample.size)
        misfit += 2 * complete.discrepancy(implied).value
        saturated, cells = Implied.saturated(sample.moments)
        weight, covariance = complete.discrepancy(saturated).steering(cells), sample.sandwich[1]
        slopes = entries.bilinear(implied.basis[cells.row], implied.basis[cells.column])
        weighted = weight @ slopes
        whole += np.einsum("ij,ij->", weight, covariance)
        informations.append(slopes.T @ weighted)
        spreads.append(weighted.T @ covariance @ weighted)
    absorbed = np.trace(solve(parameters.assemble(informations), parameters.assemble(spreads)))
    return Test(misfit, df, float(whole - absorbed) / df)
