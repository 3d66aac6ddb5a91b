"""Minimise a discrepancy: Fisher scoring, and Newton's steps where that is slow to finish."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from factoscope.core.types import Floats
from factoscope.factors.confirmatory.discrepancy import Discrepancy, Sample
from factoscope.factors.confirmatory.parameters import Parameters
from factoscope.factors.confirmatory.path_model import Role

MAX_ITER = 300
# On the χ² that a further step would gain. It leaves each estimate within 1e-4 of its standard error.
_TOLERANCE = 1e-8
_SCORING_STEPS = 8
_QUICK = 0.03
_RESTARTS, _RESTARTED_STEPS = 4, 80
# Items are standardised, so a parameter this large is on its way to infinity.
_RUNAWAY = 200.0

Factor = tuple[Floats, bool]


@dataclass(frozen=True)
class Minimum:
    parameters: Parameters
    points: list[Discrepancy]
    iterations: int = 0
    converged: bool = False

    @property
    def value(self) -> float:
        return sum(point.value for point in self.points)

    @property
    def is_proper(self) -> bool:
        variances = self.parameters.entries.are(Role.RESIDUAL_VARIANCE, Role.FACTOR_VARIANCE)
        return self.converged and bool((self.parameters.values[:, variances] >= 0).all())


def minimise(start: Parameters, samples: Sequence[Sample], max_iter: int = MAX_ITER) -> Minimum:
    """A descent that fails, or ends on a negative variance, may have set off badly: others are then tried."""
    best = _descend(start, samples, max_iter)
    generator, free = np.random.default_rng(0), start.index >= 0
    loadings = start.entries.are(Role.LOADING) & free
    links = start.entries.are(Role.FACTOR_COVARIANCE, Role.RESIDUAL_COVARIANCE) & free
    for _ in range(_RESTARTS):
        if best.is_proper:
            break
        shaken = start.values * generator.normal(0.6, 0.5, len(start.entries))
        other = replace(
            start, values=np.where(loadings, shaken, np.where(links, start.values / 3, start.values))
        )
        found = _descend(other, samples, min(max_iter, _RESTARTED_STEPS))
        if found.converged and found.value < best.value + (-1e-4 if best.converged else 1e-4):
            best = found
    return best


def _evaluate(parameters: Parameters, samples: Sequence[Sample]) -> Minimum | None:
    try:
        pairs = zip(samples, parameters.implied, strict=True)
        return Minimum(parameters, [sample.discrepancy(implied) for sample, implied in pairs])
    except np.linalg.LinAlgError:
        return None


def _descend(start: Parameters, samples: Sequence[Sample], max_iter: int) -> Minimum:
    entries, size = start.entries, sum(sample.size for sample in samples)
    current = _evaluate(start, samples) or _evaluate(_tamed(start), samples)
    assert current is not None
    damping, gain = 0.0, np.inf
    factor: Factor | None = None
    for iteration in range(1, max_iter + 1):
        vector = current.parameters.vector
        gradient = start.gather([point.gradient(entries) for point in current.points])
        # The last matrix serves for as long as each step gains far less than the one before.
        if factor is None or gradient @ cho_solve(factor, gradient, check_finite=False) > _QUICK * gain:
            factor = _curvature(
                current, iteration > _SCORING_STEPS and not damping, size * max(damping, 1e-11)
            )
        if factor is None or np.abs(vector).max() > _RUNAWAY:
            break
        step = cho_solve(factor, gradient, check_finite=False)
        gain, factor = gradient @ step, None if damping else factor
        if gain < _TOLERANCE and not damping:
            return replace(current, iterations=iteration, converged=True)
        for length in (1.0, 0.5, 0.2):
            trial = _evaluate(start.at(vector - length * step), samples)
            if trial and trial.value <= current.value - 0.1 * length * gain + 1e-13 * size * len(vector):
                current, damping = trial, damping / 10 if damping > 1e-5 else 0.0
                break
        else:
            damping, factor = max(10 * damping, 1e-3), None
    return replace(current, iterations=iteration)


def _curvature(current: Minimum, newton: bool, ridge: float) -> Factor | None:
    """The Cholesky factor of the Hessian if `newton` and it has one, and otherwise of its stand-in."""
    parameters = current.parameters
    matrices = [(point.hessian if newton else point.steering)(parameters.entries) for point in current.points]
    matrix = parameters.assemble(matrices)
    matrix[np.diag_indices(len(matrix))] += 0.0 if newton else ridge
    try:
        return cho_factor(matrix.T, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return _curvature(current, False, ridge) if newton else None


def _tamed(start: Parameters) -> Parameters:
    """With unit variances and no covariances, the implied moments are positive definite."""
    variances = start.entries.are(Role.RESIDUAL_VARIANCE, Role.FACTOR_VARIANCE)
    changed = (start.index >= 0) & start.entries.is_covariance
    return replace(start, values=np.where(changed, 1.0 * variances, start.values))
