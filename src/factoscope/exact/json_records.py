"""Results as plain values, for JSON. Exact values are strings."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import TypeAlias

import sympy as sp

from factoscope.exact.exact_values import NoSuchMoment
from factoscope.exact.laws.distribution import Answer, Distribution
from factoscope.exact.laws.joint_law import JointLaw
from factoscope.exact.laws.sample_spaces import Finite
from factoscope.exact.laws.written_sums import letters
from factoscope.exact.multivariate.exact_ca import ExactCA
from factoscope.exact.multivariate.exact_hierarchy import ExactHierarchy
from factoscope.exact.multivariate.exact_kmeans import ExactKMeans
from factoscope.exact.multivariate.exact_pca import ExactPCA
from factoscope.exact.multivariate.principal_axes import PrincipalAxes

Record = dict[str, object]
Values: TypeAlias = sp.Expr | list[sp.Expr] | sp.MatrixBase


def _spelled(value: object) -> object:
    """A law is a dictionary by value; or, if its values cannot be listed, its formula at letters."""
    match value:
        case Answer():
            return _spelled(value.value)
        case Distribution(space=space):
            if isinstance(space, Finite):
                points = list(space.masses if space.values[2:] else product(*space.values))
            else:
                points = [tuple(letters(space, value.variables.variables))]
            return {", ".join(map(str, point)): str(space.mass(point)) for point in points}
        case sp.MatrixBase():
            return _spelled(value.tolist())
        case Mapping():
            return {str(key): _spelled(part) for key, part in value.items()}
        case list() | tuple():
            return [_spelled(part) for part in value]
    return value if value is None or isinstance(value, bool) else str(value)


def _both(
    values: Mapping[str, Values], decimals: Callable[[sp.Matrix], sp.Matrix] = sp.Matrix, **exact: object
) -> Record:
    """Decimals first, as in the other commands, and the same under `exact`."""

    def numbers(value: Values) -> object:
        if isinstance(value, sp.MatrixBase):
            return [[float(cell) for cell in row] for row in decimals(value).tolist()]
        cells = [float(cell) for cell in decimals(sp.Matrix(value if isinstance(value, list) else [value]))]
        return cells if isinstance(value, list) else cells[0]

    return {name: numbers(value) for name, value in values.items()} | {"exact": _spelled(exact or values)}


def _analysis(result: PrincipalAxes, plain: dict[str, Values], along_axes: dict[str, Values]) -> Record:
    plain = {"eigenvalues": result.eigenvalues, "inertia_shares": result.inertia_shares, **plain}
    # Without a closed form, each entry along an axis would repeat the whole polynomial many times.
    spelled = plain | (along_axes if result.is_closed else {}) | {"metric": result.metric}
    return _both(plain | along_axes, result.decimals, **spelled)


def _attributes(result: object, names: str) -> dict[str, Values]:
    return {name: getattr(result, name) for name in names.split()}


def pca_record(result: ExactPCA) -> Record:
    plain = {"center": list(result.center), "weights": list(result.weights)}
    names = "axes factors components correlations cos2 contributions column_cos2 column_contributions"
    along_axes = _attributes(result, names)
    if result.supplementary_labels:
        along_axes |= _attributes(result, "supplementary_components supplementary_cos2")
    if result.rank:
        along_axes["reconstruction"] = result.reconstruct(result.rank)
    record = _analysis(result, plain | _attributes(result, "centered covariance"), along_axes)
    assert isinstance(record["exact"], dict)
    record["exact"]["characteristic_polynomial"] = str(result.characteristic_polynomial.as_expr())
    labels = {"rows": result.row_labels, "supplementary_rows": result.supplementary_labels}
    return {
        "method": "exact pca",
        "n_rows": result.table.rows,
        **labels,
        "active_columns": result.column_labels,
    } | record


def ca_record(result: ExactCA) -> Record:
    plain = {"row_masses": list(result.row_masses), "column_masses": list(result.column_masses)}
    plain |= _attributes(result, "chi2 total_inertia expected matrix row_profiles column_profiles")
    plain |= _attributes(result, "row_squared_distances column_squared_distances")
    names = (
        f"{side}_{name}" for side in ("row", "column") for name in ("coordinates", "cos2", "contributions")
    )
    labels = {"n_rows": result.table.rows, "rows": result.row_labels, "active_columns": result.column_labels}
    return {"method": "exact ca", **labels} | _analysis(result, plain, _attributes(result, " ".join(names)))


def hierarchy_record(result: ExactHierarchy) -> Record:
    labels = {"method": "exact hierarchy", "n_rows": len(result.given.rows), "rows": result.given.rows}
    tree = {"linkage": result.linkage, "merges": result.merges, "ties": result.ties}
    return {**labels, **tree, **_both({"heights": result.heights})}


def kmeans_record(result: ExactKMeans) -> Record:
    labels = {"method": "exact kmeans", "n_rows": len(result.labels), "rows": result.points.rows}
    values = _attributes(result, "centers within_inertia between_inertia total_inertia")
    return {**labels, "labels": result.labels, "n_rounds": len(result.rounds), **_both(values)}


def draws_record(answers: Mapping[str, Answer]) -> Record:
    return {"method": "exact draws", "answers": _spelled(answers)}


def _if_defined(compute: Callable[[], sp.Expr]) -> str | None:
    """Categories have no mean, and a constant has no correlation."""
    try:
        return str(compute())
    except NoSuchMoment:
        return None


def law_record(law: Distribution, asked: Mapping[str, Mapping[str, Answer]]) -> Record:
    """Whatever their names, the two variables of a joint law are under "x" and "y"."""
    keys = "xy" if len(law.names) <= 2 else law.names
    margins = {key: law.on(law.variables.margin(at)) for at, key in enumerate(keys[: len(law.names)])}
    record: Record = {
        "method": "exact law",
        "names": law.names,
        "constants": _spelled(law.constants),
        "marginals": _spelled(margins),
        "expectations": {key: _if_defined(margin.expectation) for key, margin in margins.items()},
        "variances": {key: _if_defined(margin.variance) for key, margin in margins.items()},
    }
    if isinstance(law, JointLaw):
        if isinstance(law.space, Finite):
            record |= {
                "n_rows": len(law.x),
                "x": _spelled(law.x),
                "y": _spelled(law.y),
                "table": _spelled(law.table),
            }
        found = law.independence()
        record |= {
            "covariance": _if_defined(law.covariance),
            "correlation": _if_defined(law.correlation),
            "independent": found.holds,
            "counterexample": _spelled(found.cell),
            "independent_only_if": _spelled(found.condition),
        }
    return record | {group: _spelled(answers) for group, answers in asked.items()}
