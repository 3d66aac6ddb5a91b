"""Refusals that the tools of interpretation share."""

from numbers import Real
from typing import Any

from factoscope.errors import DataError
from factoscope.factors import FactorAnalysis
from factoscope.model.triplet_analysis import Analysis


def is_factor_model(model: Any) -> bool:
    return isinstance(model, FactorAnalysis)


def require_model(model: Any, tool: str) -> None:
    if not isinstance(model, Analysis | FactorAnalysis):
        raise DataError(
            f"{tool} takes a model, such as PCA().fit(data): a PCA, CA, MCA, FAMD, MFA or FactorAnalysis, "
            f"not a {type(model).__name__}."
        )


def require_share(option: str, value: Any, allows_one: bool = False) -> None:
    if not (isinstance(value, Real) and (0 < float(value) < 1 or (allows_one and value == 1))):
        raise DataError(f"{option} must be a number between 0 and 1, not {value!r}.")
