"""Rotations of a loading matrix towards simple structure."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from factoscope.aliases import Seed
from factoscope.choices import RotationName
from factoscope.core.decomposition import axis_signs
from factoscope.core.threads import single_threaded_blas
from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice, require_count, warn
from factoscope.factors import criteria
from factoscope.factors.gradient_projection import Optimum, best_rotation
from factoscope.factors.matrices import unit_diagonal
from factoscope.messages import listed, say


@dataclass(frozen=True)
class _Method:
    criterion: Callable[..., tuple[Floats, Floats]]
    oblique: bool
    options: tuple[str, ...] = ()
    normalize: bool = False
    general: bool = False  # the first factor is general, and keeps its place


METHODS = {
    "varimax": _Method(criteria.varimax, False, normalize=True),
    "quartimax": _Method(criteria.quartimin, False),
    "equamax": _Method(criteria.equamax, False),
    "parsimax": _Method(criteria.parsimax, False),
    "promax": _Method(criteria.varimax, False, ("power", "normalize_target"), normalize=True),
    "oblimin": _Method(criteria.oblimin, True, ("gamma",)),
    "quartimin": _Method(criteria.quartimin, True),
    "geomin": _Method(criteria.geomin, True, ("delta",)),
    "crawford_ferguson": _Method(criteria.crawford_ferguson, True, ("kappa",)),
    "bifactor": _Method(criteria.bifactor, False, general=True),
    "biquartimin": _Method(criteria.bifactor, True, general=True),
    "target": _Method(criteria.distance_to, True, ("target",)),
}
METHODS["cf"] = METHODS["crawford_ferguson"]
# GPArotation's spellings: T is orthogonal and Q oblique.
METHODS |= {
    name + suffix: replace(METHODS[name], oblique=suffix == "q")
    for name in ("geomin", "cf", "bifactor", "target")
    for suffix in "tq"
}
_RANGES = {"gamma": (-1e4, 0.8), "delta": (1e-8, 1e4), "kappa": (0, 1), "power": (1, 20)}


@dataclass(frozen=True)
class Rotation:
    """`loadings` is the pattern, which equals the unrotated loadings @ `matrix`."""

    loadings: pd.DataFrame
    factor_correlations: pd.DataFrame
    matrix: pd.DataFrame = field(repr=False)
    criterion: float
    converged: bool
    oblique: bool
    general: bool = field(repr=False)
    notes: tuple[str, ...] = field(repr=False)

    @property
    def structure(self) -> pd.DataFrame:
        """The correlations of the items with the factors."""
        return self.loadings @ self.factor_correlations


class RotationOptions(TypedDict, total=False):
    """The keyword options of `rotate`, which describes each one."""

    oblique: bool | None
    normalize: bool | None
    n_starts: int
    max_iter: int
    random_state: Seed
    gamma: float
    power: float
    normalize_target: bool
    delta: float
    kappa: float
    target: pd.DataFrame | ArrayLike


def rotate(
    loadings: pd.DataFrame | ArrayLike,
    method: RotationName | None = "oblimin",
    **options: Unpack[RotationOptions],
) -> Rotation:
    """Rotate orthogonal loadings, items by factors. Factors come out strongest first, with positive sums.

    `method` is "varimax", "quartimax", "equamax", "parsimax" or "bifactor", which are orthogonal, or
    "oblimin" (`gamma=0`), "quartimin", "promax" (`power=4`, `normalize_target=True`), "geomin"
    (`delta=0.01`), "crawford_ferguson" (`kappa=0`), "biquartimin" or "target" (`target`, with NaN for a
    free entry; its order and signs are kept). `oblique` overrides which kind it is, and `normalize`
    whether rows are scaled to unit length meanwhile, as they are for varimax and promax. The best of
    `n_starts=20` starts wins, seeded by `random_state=0`, each of at most `max_iter=2000` steps.

    >>> rotate([[0.6, 0.6], [0.5, 0.5], [0.4, -0.4]], "varimax").loadings.round(2).abs()
       Factor 1  Factor 2
    0      0.85      0.00
    1      0.71      0.00
    2      0.00      0.57
    """
    with single_threaded_blas():
        rotation = rotated(_checked_loadings(loadings), method, **options)
    warn(rotation.notes)
    return rotation


def rotated(
    loadings: pd.DataFrame,
    method: str | None,
    *,
    oblique: bool | None = None,
    normalize: bool | None = None,
    n_starts: int = 20,
    max_iter: int = 2000,
    random_state: Seed = 0,
    **options: Any,
) -> Rotation:
    """`rotate` for loadings that are known to be sound. It issues no warning."""
    name = rotation_name(method)
    require_choice("rotation", name, [*METHODS, "none"])
    require_count("n_starts", n_starts, most=10_000)
    require_count("max_iter", max_iter)
    chosen, values = METHODS.get(name), loadings.to_numpy()
    options = checked_options(name, options, chosen.options if chosen else (), loadings)
    optimum, slanted = Optimum(np.eye(values.shape[1]), np.nan, True), False
    if chosen and values.shape[1] > 1:
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        scaled = chosen.normalize if normalize is None else normalize
        start = values / np.where(lengths > 1e-10 * lengths.max(), lengths, np.inf) if scaled else values
        search = partial(best_rotation, start, n_starts=n_starts, max_iter=max_iter, seed=random_state)
        slanted = name == "promax" or (chosen.oblique if oblique is None else oblique)
        if name == "promax":
            basis = start if options.pop("normalize_target", True) else values
            optimum = search(chosen.criterion, False)
            optimum = replace(
                optimum, matrix=optimum.matrix @ promax_slant(basis @ optimum.matrix, **options)
            )
        else:
            optimum = search(partial(chosen.criterion, **options), slanted)
    if not np.linalg.cond(optimum.matrix) < 1e5:
        raise DataError(
            say("The {name} rotation merged two factors. Use fewer factors, or another rotation.", name=name)
        )
    general = has_general_factor(name)
    matrix = optimum.matrix
    if "target" in options:
        matrix = matrix * np.where(np.nansum(values @ matrix * options["target"], axis=0) < 0, -1, 1)
    else:
        matrix = _arranged(values, matrix, n_fixed=int(general) if chosen else len(matrix))
    factors = factor_names(len(matrix))
    correlations = unit_diagonal(np.linalg.inv(matrix.T @ matrix)) if slanted else np.eye(len(matrix))
    note = say(
        "The rotation did not converge in {count:,} steps: its loadings are approximate.", count=max_iter
    )
    return Rotation(
        pd.DataFrame(values @ matrix, loadings.index, factors),
        pd.DataFrame((correlations + correlations.T) / 2, factors, factors),
        pd.DataFrame(matrix, loadings.columns, factors),
        optimum.value,
        optimum.converged,
        slanted,
        general,
        () if optimum.converged else (note,),
    )


def rotation_name(method: str | None) -> str:
    return str(method).lower().replace("-", "_")


def has_general_factor(method: str | None) -> bool:
    chosen = METHODS.get(rotation_name(method))
    return bool(chosen and chosen.general)


def factor_names(count: int) -> pd.Index:
    return pd.Index([f"Factor {number}" for number in range(1, count + 1)])


def explained_variances(pattern: Floats, correlations: Floats) -> Floats:
    """Each factor's share of the communalities. Without correlations, its sum of squared loadings."""
    return (pattern * (pattern @ correlations)).sum(axis=0)


def positive_signs(loadings: Floats) -> Floats:
    """The sign rule of the axes, with room for an optimiser's tolerance."""
    return axis_signs(loadings, rounding=3e-6)


def promax_slant(simple: Floats, power: float = 4) -> Floats:
    """Fit varimax loadings, by least squares, to themselves raised to a power."""
    slant = np.linalg.lstsq(simple, np.sign(simple) * np.abs(simple) ** power)[0]
    return np.asarray(slant * np.linalg.norm(np.linalg.inv(slant), axis=1))


def _arranged(loadings: Floats, matrix: Floats, n_fixed: int) -> Floats:
    """Sort and flip the rotation matrix itself, so that all that derives from it follows."""
    pattern = loadings @ matrix
    shares = explained_variances(pattern, np.linalg.inv(matrix.T @ matrix))
    shares = (shares / (shares.sum() or 1)).round(7)
    shares[:n_fixed] = np.inf
    order = np.lexsort((np.abs(pattern).round(7).argmax(axis=0) * np.isfinite(shares), -shares))
    return (matrix * positive_signs(pattern))[:, order]


def _checked_loadings(loadings: object) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(loadings).astype(float)
    except (TypeError, ValueError):
        raise DataError(say("The loadings must be a table of numbers, items by factors.")) from None
    if frame.empty or not np.isfinite(frame.to_numpy()).all():
        raise DataError(say("The loadings must all be finite numbers. Fill in those that are blank."))
    if np.linalg.matrix_rank(frame.to_numpy()) < frame.shape[1]:
        raise DataError(
            say("The factors are linearly dependent. Give items as rows, and drop any null factor.")
        )
    return frame


def checked_options(
    name: str, options: dict[str, object], allowed: tuple[str, ...], loadings: pd.DataFrame
) -> dict[str, Any]:
    for option, value in options.items():
        if option not in allowed:
            raise DataError(
                say(
                    "Rotation {name!r} has no option {option!r}. Its own: {value}.",
                    name=name,
                    option=option,
                    value=listed(allowed) or "none",
                )
            )
        low, high = _RANGES.get(option, (0, 0))
        if option in _RANGES and not (isinstance(value, Real) and low <= float(value) <= high):
            raise DataError(
                say(
                    "{option} must be a number from {low:g} to {high:g}, not {value!r}.",
                    option=option,
                    low=low,
                    high=high,
                    value=value,
                )
            )
    if "target" not in allowed:
        return options
    target = options.get("target")
    if (
        isinstance(target, pd.DataFrame)
        and target.index.is_unique
        and loadings.index.isin(target.index).all()
    ):
        target = target.loc[loadings.index]
    target = np.asarray(target, float)
    if target.shape != loadings.shape or np.isinf(target).any() or np.isnan(target).all():
        raise DataError(
            say(
                "A target rotation needs `target`: {count} items by {shape} factors of finite numbers, with "
                "NaN for the entries left free.",
                count=len(loadings),
                shape=loadings.shape[1],
            )
        )
    return {"target": target}
