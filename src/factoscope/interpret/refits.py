"""A model fitted again and again on redrawn weights, and each time lined up with the original."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from factoscope.core.row_count import RowCount, WeightKindOption
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.factors.answers import read_answers
from factoscope.factors.correlations import Recipe, correlate_answers
from factoscope.interpret.resampling import drawn_weights, redrawn_counts, redrawn_rows
from factoscope.interpret.support import Support, column_support
from factoscope.model.axis_count import analyses_counts
from factoscope.model.fitted import Fitted
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.correlation import Correlation
from factoscope.tables.sources import is_streamed, open_source

_CLOUDS = ("columns", "supplementary_columns", "categories", "supplementary_categories")  # as in `spans`


@dataclass(frozen=True)
class Draw:
    """One refit: its eigenvalues, each axis's cosine with the model's, and its clouds once aligned."""

    eigenvalues: Floats
    agreement: Floats
    clouds: dict[str, Floats]


@dataclass(frozen=True)
class Refits:
    """The model's own clouds, what their points rest on, and the function that gives one more draw."""

    clouds: dict[str, pd.DataFrame]
    supports: dict[str, Support]
    draw: Callable[[], Draw]


def procrustes(moved: Floats, target: Floats, masses: Floats | float = 1.0) -> Floats:
    """The rotation or reflection that brings `moved` closest to `target`."""
    left, _, right = np.linalg.svd((moved.T * masses) @ target)
    return left @ right


def refit_triplet(
    model: Any, data: Any, sample_weight: Any, weight_kind: WeightKindOption, generator: np.random.Generator
) -> Refits:
    if not model.n_components_:
        raise DataError("This model has no axes to bootstrap.")
    _require_rows(data)
    refit = model._without_rows()
    refit.n_components, refit.weight_kind = model.n_components_, model.weight_kind_ or "auto"
    prepared = refit._prepare(data, sample_weight)
    whole: Fitted = refit._analyse(prepared)
    _require_same(whole.decomposition.kept, model._fitted.decomposition.kept)
    if weight_kind not in ("auto", refit.weight_kind):
        refit.weight_kind = weight_kind
        whole = refit._analyse(prepared := refit._prepare(data, sample_weight))
    active = whole.layout.active
    target, masses = whole.points.coordinates[active], np.asarray(whole.points.masses)[active]
    tables = (redrawn_counts if analyses_counts(model) else redrawn_rows)(prepared, generator)

    def draw() -> Draw:
        again = refit._analyse(table := next(tables))
        turn = procrustes(again.points.coordinates[active], target, masses)
        clouds = {name: cloud.to_numpy() @ turn for name, cloud in _clouds(refit, again, table).items()}
        agreement = _cosines(again.decomposition.vectors, whole.decomposition.vectors).diagonal()
        return Draw(again.decomposition.kept, np.abs(agreement), clouds)

    return Refits(_clouds(refit, whole, prepared), _supports(refit, whole, prepared), draw)


def refit_factors(
    model: Any, data: Any, sample_weight: Any, weight_kind: WeightKindOption, generator: np.random.Generator
) -> Refits:
    """A rotation picks its own directions, so rotated factors are only matched and flipped, never turned."""
    _require_rows(data)
    kind: WeightKindOption = weight_kind if weight_kind != "auto" else model.weight_kind_ or "auto"
    source, refit, count = open_source(data, sample_weight, kind), copy.copy(model), model.n_factors_
    frame, refit.n_factors = source.head, count
    given = frame.weights

    def solve(weights: Floats | None) -> tuple[Floats, pd.DataFrame]:
        frame.weights = weights
        answers = read_answers(source, model.missing)
        correlation = correlate_answers(source, answers, Recipe(model.correlation))
        refit._fitted = refit._solve(answers.items, correlation, answers.sums)
        return refit.eigenvalues_["eigenvalue"].to_numpy()[:count], refit.loadings_

    values, loadings = solve(given)
    _require_same(values, model.eigenvalues_["eigenvalue"].to_numpy()[:count])
    target = loadings.to_numpy()

    def draw() -> Draw:
        values, found = solve(drawn_weights(given, frame.repeats, frame.n_rows, generator))
        moved = np.pad(found.to_numpy(), ((0, 0), (0, count - found.shape[1])))
        cosines = _cosines(target, moved)
        matches = linear_sum_assignment(np.abs(cosines), maximize=True)
        aligned = moved[:, matches[1]] * np.sign(cosines[matches])
        if model.rotation in (None, "none"):
            aligned = moved @ procrustes(moved, target)
        return Draw(values, np.abs(cosines[matches]), {"columns": aligned})

    size = RowCount.of(frame.n_rows, given, frame.repeats).size
    return Refits(
        {"columns": loadings}, {"columns": Support.of_covariances(np.full(len(target), size))}, draw
    )


def _cosines(first: Floats, second: Floats) -> Floats:
    lengths = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    return first.T @ second / np.where(lengths > 0, lengths, 1)


def _clouds(model: Any, fitted: Fitted, prepared: Prepared) -> dict[str, pd.DataFrame]:
    view = copy.copy(model)
    view._forget()
    view._fitted = fitted
    held = [name for name, span in zip(_CLOUDS, fitted.layout.spans, strict=True) if len(span)]
    clouds = {name: getattr(view, f"{name}_").coordinates for name in held}
    if analyses_counts(model):
        assert prepared.table is not None
        if not len(clouds.get("supplementary_columns", [None])):
            del clouds["supplementary_columns"]  # they are all measures
        rows = fitted.decomposition.coordinates(fitted.layout.active_part(prepared.table))
        clouds["rows"] = pd.DataFrame(rows, prepared.labels, clouds["columns"].columns)
    elif "columns" in clouds:
        clouds["correlations"] = view.columns_.correlations
    return clouds


def _supports(model: Any, fitted: Fitted, prepared: Prepared) -> dict[str, Support]:
    table, moments = prepared.table, fitted.moments
    assert table is not None
    supports = {}
    if analyses_counts(model):
        # What is sampled is the individuals whom a row or a column counts.
        columns = Support.of_means(moments.mean * moments.weight)
        supports["rows"] = Support.of_means(table.shares * moments.weight)
    else:
        plane = fitted.decomposition.coordinates(fitted.layout.active_part(table))[:, :2]
        columns = column_support(table, plane, moments.size)
    spans = dict(zip(_CLOUDS, fitted.layout.spans, strict=True))
    if analyses_counts(model):
        counted = ~np.isin(fitted.layout.extra_numeric, fitted.details["measures"])
        spans["supplementary_columns"] = spans["supplementary_columns"][counted]
    supports |= {name: columns.take(span) for name, span in spans.items()}
    return supports | {"correlations": supports["columns"]}


def _require_rows(data: Any) -> None:
    if isinstance(data, Correlation) or is_streamed(data):
        raise DataError("A bootstrap needs the rows themselves, in memory. Read them with read_table.")


def _require_same(found: Floats, expected: Floats) -> None:
    # Loose enough for an imputation that stopped at another step.
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-3, atol=0):
        raise DataError(
            "These rows do not give the model's eigenvalues. Give bootstrap the table that the model was "
            "fitted on, with the same sample_weight."
        )
