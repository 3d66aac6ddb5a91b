"""The Python that repeats a run."""

from collections.abc import Mapping
from inspect import signature
from typing import Any


def call(name: str, *arguments: str, **options: Any) -> str:
    """`name(...)`, from arguments that are code and options that are values."""
    return (
        f"{name}({', '.join([*arguments, *(f'{key}={_literal(value)}' for key, value in options.items())])})"
    )


def constructor(model: Any) -> str:
    """The call that builds this estimator, with the parameters that are not at their defaults."""
    defaults = {name: parameter.default for name, parameter in signature(type(model)).parameters.items()}
    changed = {
        name: value
        for name, value in model.get_params(deep=False).items()
        if _literal(value) != repr(defaults[name])
    }
    return call(f"fs.{type(model).__name__}", **changed)


def fit_lines(model: Any, weights: str | None) -> list[str]:
    """The lines that fit `model` on the table `df`. `weights` is code."""
    fit = "fit(df)" if weights is None else f"fit(df, sample_weight={weights})"
    return [f"model = {constructor(model)}.{fit}", "print(model.summary())"]


def _literal(value: Any) -> str:
    if hasattr(value, "get_params"):
        return constructor(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    return repr(value.__array__().tolist() if hasattr(value, "__array__") else value)
