"""The Python that repeats a run."""

from collections.abc import Mapping
from inspect import signature

import numpy as np
import pandas as pd

from factoscope.choices import Language
from factoscope.model.estimator import Estimator
from factoscope.model.interface import Model
from factoscope.registry import BUILT_IN
from factoscope.tables.correlation import Correlation


def call(name: str, *arguments: str, **options: object) -> str:
    """`name(...)`, from arguments that are code and options that are values."""
    return (
        f"{name}({', '.join([*arguments, *(f'{key}={_literal(value)}' for key, value in options.items())])})"
    )


def constructor(model: Estimator) -> str:
    """The call that builds this estimator, with the parameters that are not at their defaults."""
    defaults = {name: parameter.default for name, parameter in signature(type(model)).parameters.items()}
    changed = {
        name: value for name, value in model.parameters().items() if _literal(value) != repr(defaults[name])
    }
    name = type(model).__name__
    return call("fs." * any(name == method.name for method in BUILT_IN) + name, **changed)


def fit_lines(model: Estimator, table: str, weights: str | None, fitted: Model) -> list[str]:
    """The lines that fit `model` on a table, then turn its axes as those of `fitted`. The names are code."""
    fit = f"fit({table})" if weights is None else f"fit({table}, sample_weight={weights})"
    lines, chosen = [f"model = {constructor(model)}.{fit}"], fitted.ordination().orientation_
    if chosen.reversed:
        lines.append(f"model = fs.flip(model, {[axis + 1 for axis in chosen.reversed]})")
    if names := {number: name for number, name in enumerate(chosen.names, 1) if name}:
        lines.append(f"model = fs.name_axes(model, {names!r})")
    return lines


def report_code(model: Model, data: object, language: Language) -> str:
    """From the model's parameters. Where the table came from is not known here."""
    source, analysis = 'fs.read_table("data.csv")', model.ordination()
    if isinstance(data, Correlation):
        source = f'fs.Correlation.read("correlations.csv", n_obs={data.n_obs:g})'
    is_weighted = analysis.weight_kind_ is not None or analysis.row_weights() is not None
    lines = [
        "import factoscope as fs",
        "",
        f"data = {source}  # the table that was analysed",
        *["weights = ...  # the weight that each row was given"] * is_weighted,
        *fit_lines(model, "data", "weights" if is_weighted else None, model),
        f'fs.write_report(model, data, "report.html", language="{language}")',
    ]
    return "\n".join(lines)


def _literal(value: object) -> str:
    if isinstance(value, Estimator):
        return constructor(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    is_array = isinstance(value, np.ndarray | np.generic | pd.Index | pd.Series | pd.DataFrame)
    return repr(np.asarray(value).tolist() if is_array else value)
