"""Results as plain values, for JSON. Exact values are strings."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from factoscope.exact.exact_values import NoSuchMoment
from factoscope.exact.laws.joint_law import JointLaw
from factoscope.exact.laws.law import Law
from factoscope.exact.multivariate.exact_pca import ExactPCA


def _spelled(value: Any) -> Any:
    if isinstance(value, sp.MatrixBase):
        return _spelled(value.tolist())
    if isinstance(value, dict | Law):
        return {str(key): _spelled(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_spelled(part) for part in value]
    return None if value is None else str(value)


def _numbers(matrix: sp.Matrix) -> list[list[float]]:
    return [[float(cell) for cell in row] for row in matrix.tolist()]


def pca_record(result: ExactPCA) -> dict[str, Any]:
    """Decimals first, as in the other commands, and the same under `exact`."""
    vectors = {
        "eigenvalues": result.eigenvalues,
        "inertia_shares": result.inertia_shares,
        "center": list(result.center),
    }
    names = ("centered", "covariance", "axes", "factors", "components", "correlations")
    matrices = {name: getattr(result, name) for name in names}
    closed = all(direction.eigenvalue.is_closed for direction in result.spectrum.directions)
    # Without a closed form, each entry of the last four would repeat the whole polynomial many times.
    spelled = vectors | {name: matrices[name] for name in (names if closed else names[:2])}
    spelled |= {"weights": list(result.weights), "metric": result.metric}
    spelled["characteristic_polynomial"] = result.characteristic_polynomial.as_expr()
    return {
        "method": "exact pca",
        "n_rows": len(result.row_labels),
        "rows": result.row_labels,
        "active_columns": result.column_labels,
        **{name: _numbers(result.decimals(sp.Matrix([values])))[0] for name, values in vectors.items()},
        **{name: _numbers(result.decimals(matrix)) for name, matrix in matrices.items()},
        "exact": _spelled(spelled),
    }


def _if_defined(compute: Callable[..., sp.Expr], *arguments: str) -> str | None:
    """Categories have no mean, and a constant has no correlation."""
    try:
        return str(compute(*arguments))
    except NoSuchMoment:
        return None


def law_record(law: JointLaw, asked: dict[str, dict[str, Any]]) -> dict[str, Any]:
    found, margins = law.independence(), {name: law.marginal(name) for name in "xy"}
    return {
        "method": "exact law",
        "n_rows": len(margins["x"]),
        **{name: _spelled(margin.keys()) for name, margin in margins.items()},
        "table": _spelled(law.table),
        "constants": _spelled(law.constants),
        "marginals": _spelled(margins),
        "expectations": {name: _if_defined(margin.expectation) for name, margin in margins.items()},
        "variances": {name: _if_defined(margin.variance) for name, margin in margins.items()},
        "covariance": _if_defined(law.covariance),
        "correlation": _if_defined(law.correlation),
        "independent": found.holds,
        "counterexample": _spelled(found.cell),
        "independent_only_if": _spelled(found.condition),
        **_spelled(asked),
    }
