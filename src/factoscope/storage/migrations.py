"""From the state that an older format stored to today's, one version at a time.

A step sees only plain names and arrays, so it never has to change again.
"""

from collections.abc import Callable

import numpy as np

from factoscope.model.state import State

Step = Callable[[str, State, State], State]  # from the method's name, its parameters and its state


def _to_version_2(method: str, parameters: State, state: State) -> State:
    if method == "HCPC":
        verdict = state["verdict"] | {"has_trend": None, "limits": ()}
        return state | {"verdict": verdict, "rows": None, "pieces": None, "owners": None}
    if method == "FactorAnalysis":
        return state | _AS_FITTED | _factor_additions(parameters)
    layouts = {name: state[name] | {"idle": ()} for name in ("declared", "layout")}
    if method == "Imputer":
        return state | layouts
    details = state["details"]
    if method == "CA":
        details = details | {"measures": np.empty(0, int), "weight_kind": None}
    elif method in ("BetweenPCA", "WithinPCA"):
        details = _class_details(state, is_within=method == "WithinPCA")
    elif method == "MFA":
        details = details | {"counts": None}
    # Gaps in new rows go on being filled by the stored completion, since `expects` is false.
    additions = {
        "moments": state["moments"] | {"observed": None, "gain": 1.0},
        "details": details,
        "law": None,
        "expects": False,
        "row_covariance": None,
        "is_derived": method in ("BetweenPCA", "WithinPCA"),
    }
    return state | layouts | _AS_FITTED | additions


def _class_details(state: State, is_within: bool) -> State:
    """The classes became the one condition, or the one constraint, of a constrained analysis."""
    details, classes = state["details"], state["layout"]["extra_categorical"]
    offsets, held = details["offsets"], state["decomposition"]["total_inertia"]
    whole, degrees = held / details["ratio"] if details["ratio"] else 1.0, len(offsets) - 1
    return {
        "conditions": classes if is_within else classes[:0],
        "constraints": classes[:0] if is_within else classes,
        "inertia": whole,
        "conditioned_inertia": held if is_within else whole,
        "offsets": offsets if is_within else offsets[:0],
        "coefficients": 0 * offsets if is_within else offsets,
        "degrees": np.array([degrees] if is_within else [0, degrees]),
        "variances": None,
        "covariance": details.get("covariance"),
    }


def _factor_additions(parameters: State) -> State:
    spelled = "".join(filter(str.isalnum, parameters["method"])).lower()
    return {
        "method": {"pa": "paf", "uls": "minres", "mle": "ml"}.get(spelled, spelled),
        "expansion": None,
        "groups": None,
        "by_majority": False,
        "is_adjusted": False,
        "adjusted": None,
        "errors": None,
    }


_AS_FITTED = {"reversed_axes": (), "axis_names": ()}
_STEPS: dict[int, Step] = {2: _to_version_2}

VERSION = max(_STEPS)


def migrated(version: int, method: str, parameters: State, state: State) -> State:
    for later in range(version + 1, VERSION + 1):
        state = _STEPS[later](method, parameters, state)
    return state
