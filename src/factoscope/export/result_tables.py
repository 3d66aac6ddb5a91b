"""The tables that each kind of model gives, by name."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from factoscope.clusters import HCPC
from factoscope.errors import DataError
from factoscope.interpret import describe_axes
from factoscope.methods import CA, MCA, MFA, Analysis
from factoscope.model.clouds import Cloud
from factoscope.tables.correlation import Correlation

Tables = Iterator[tuple[str, pd.DataFrame]]

_MEASURES = {
    "correlations": "correlation",
    "cos2": "cos2",
    "contributions": "contribution",
    "v_test": "v_test",
}
_SIZES = ("distances", "masses", "counts")
_LARGEST_SQUARE = 1000  # past this side, tables of every pair or cell are left to the Python interface


def result_tables(model: Any, data: Any = None) -> dict[str, pd.DataFrame]:
    """Every table that the model has. `data` is needed for the cells of a CA, and for rows that it lacks."""
    analysis = model.analysis_ if isinstance(model, HCPC) else model
    if not isinstance(analysis, Analysis) and not hasattr(analysis, "communalities_"):
        raise DataError(f"Result tables need a fitted analysis, not a {type(model).__name__}.")
    tables = dict((_of_analysis if isinstance(analysis, Analysis) else _of_factors)(analysis, data))
    notes = analysis.notes_
    if isinstance(model, HCPC):
        notes += model.notes_
        numbers = {name: number for number, name in enumerate(model.cluster_names_, 1)}
        tables |= {name: table.rename(index=numbers) for name, table in _of_clusters(model)}
        if "rows" in tables:
            tables["rows"].insert(
                0, "cluster", _row_clusters(model, data, len(tables["rows"])), allow_duplicates=True
            )
    tables["notes"] = note_table(notes)
    return {name: table for name, table in tables.items() if len(table)}


def note_table(notes: list[str]) -> pd.DataFrame:
    return pd.DataFrame(index=pd.Index([str(note) for note in notes], name="note"))


def cloud_table(cloud: Cloud) -> pd.DataFrame:
    """The coordinates, then every other measure, side by side."""
    parts = [cloud.coordinates]
    parts += [
        getattr(cloud, name).add_prefix(f"{word} ")
        for name, word in _MEASURES.items()
        if hasattr(cloud, name)
    ]
    parts += [getattr(cloud, name) for name in _SIZES if hasattr(cloud, name)]
    return pd.concat(parts, axis=1)


def _of_analysis(model: Any, data: Any) -> Tables:
    yield "eigenvalues", model.eigenvalues_.rename_axis("axis")
    if hasattr(model, "rows_") or data is not None:
        yield "rows", cloud_table(model.rows_ if hasattr(model, "rows_") else model.project(data))
    for name in (
        "columns",
        "categories",
        "groups",
        "supplementary_columns",
        "supplementary_categories",
        "supplementary_groups",
    ):
        if cloud := getattr(model, f"{name}_", None):
            yield name, cloud_table(cloud)
            if hasattr(cloud, "eta2"):
                yield name.replace("categories", "eta2"), cloud.eta2
    if not model.n_components_:
        return
    yield "axes_described", describe_axes(model).set_index("axis")
    if len(model.active_columns_) <= _LARGEST_SQUARE and hasattr(model, "correlation_"):
        yield "correlations", model.correlation_
    if isinstance(model, MCA) and len(model.active_columns_) > 1 and model._fitted.spectrum is not None:
        for method in ("benzecri", "greenacre"):
            yield f"eigenvalues_{method}", model.corrected_eigenvalues(method).rename_axis("axis")
    if isinstance(model, MFA):
        for name in ("lg", "rv", "group_eigenvalues", "partial_axes", "partial_rows"):
            if hasattr(model, f"{name}_"):
                yield name, getattr(model, f"{name}_")
    if isinstance(model, CA):
        yield "chi2", _figures(vars(model.chi2_) | {"cramers_v": model.cramers_v_})
        if (
            hasattr(model, "rows_")
            and (data is not None or model.crossed_columns_)
            and max(model.n_rows_, len(model.columns_)) <= _LARGEST_SQUARE
        ):
            cells = model.cells(data)
            for name in ("counts", "expected", "residuals", "contributions"):
                yield f"cell_{name}", getattr(cells, name)
            for name in ("row_profiles", "column_profiles", "row_distances", "column_distances"):
                yield name, getattr(cells, name)


def _of_factors(model: Any, data: Any) -> Tables:
    measures = [model.communalities_, model.uniquenesses_, model.complexity_, model.kmo_.per_variable]
    yield "loadings", pd.concat([model.loadings_, *measures], axis=1)
    if hasattr(model, "scores_"):
        yield "rows", model.scores_
    for name in (
        "eigenvalues",
        "variance",
        "structure",
        "factor_correlations",
        "residuals",
        "score_weights",
    ):
        yield name, getattr(model, f"{name}_")
    scales, items = model.scales()
    lists = {name: [", ".join(map(str, own)) for own in scales[name]] for name in ("items", "reversed")}
    yield "scales", scales.assign(**lists)
    yield "scale_items", items
    if data is not None and not isinstance(data, Correlation):
        yield "scale_scores", model.scale_scores(data)
    yield "correlations", model.correlation_
    sphericity = {f"sphericity_{name}": value for name, value in vars(model.sphericity_).items()}
    yield "statistics", _figures({"kmo": model.kmo_.overall} | sphericity | model.statistics_)


def _of_clusters(model: HCPC) -> Tables:
    yield "clusters", pd.concat([model.sizes_, model.centers_], axis=1)
    yield "clusters_described", model.description_.set_index("group").rename_axis("cluster")
    if hasattr(model, "labels_"):
        yield "paragons", model.paragons_.set_index("cluster")
        yield "distinctive_rows", model.distinctive_.set_index("cluster")


def _row_clusters(model: HCPC, data: Any, n_rows: int) -> Any:
    """Numbered from 1, as in their names. Rows that have no position are not in the table of rows."""
    labels = model.labels_ if hasattr(model, "labels_") else model.predict(data)
    return (
        pd.Series(labels if len(labels) == n_rows else labels[labels >= 0])
        .where(lambda found: found >= 0)
        .astype("Int64")
        .array
        + 1
    )


def _figures(values: dict[str, float]) -> pd.DataFrame:
    return pd.Series(values, dtype=float).rename_axis("statistic").to_frame("value")
