"""The JSON object that a command prints."""

import json
from typing import Any

import numpy as np
import pandas as pd

from factoscope.messages import translate
from factoscope.summary import label_text
from factoscope.workflow.study import Study, active_columns


def to_json(record: dict[str, Any], notes: list[str], language: str) -> str:
    return json.dumps(_plain(record | {"notes": list(notes)}, language), allow_nan=False)


def study_record(study: Study) -> dict[str, Any]:
    model, roles = study.model, study.roles
    record = {
        "method": study.method,
        "n_rows": model.n_rows_,
        "active_columns": active_columns(model),
        "supplementary_columns": roles.supplementary,
        "left_out": roles.left_out,
        "label": roles.label,
        "weight": roles.weight,
        "weight_kind": model.weight_kind_,
        "eigenvalues": model.eigenvalues_["eigenvalue"].tolist(),
        "percent": model.eigenvalues_["percent"].tolist(),
    }
    if study.method == "fa":
        record |= {
            "n_factors": model.n_factors_,
            "kmo": model.kmo_.overall,
            "sphericity": vars(model.sphericity_),
        }
        record |= {
            name: getattr(model, f"{name}_")
            for name in ("loadings", "communalities", "variance", "statistics")
        }
    else:
        record |= {"n_components": model.n_components_, "total_inertia": model.total_inertia_}
        clouds = [name for name in ("columns", "categories", "groups") if hasattr(model, f"{name}_")]
        record["coordinates"] = {name: getattr(model, f"{name}_").coordinates for name in clouds}
    if study.method == "ca":
        record |= {"chi2": vars(model.chi2_), "cramers_v": model.cramers_v_}
        record["supplementary_measures"] = model.supplementary_measures_.correlations
    if study.reason:
        record |= {"reason": study.reason, "recommended": study.recommended, "suggestions": study.suggestions}
    if clusters := study.clusters:
        sizes = clusters.sizes_["rows"].tolist()
        record["clusters"] = {
            "n_clusters": clusters.n_clusters_,
            "sizes": sizes,
            "has_structure": clusters.has_structure_,
        }
    return record | {"code": study.code}


def projection_record(analysis: Any, rows: pd.DataFrame) -> dict[str, Any]:
    name, has_axes = type(analysis).__name__, hasattr(analysis, "eigenvalues_")
    record = {
        "method": "fa" if name == "FactorAnalysis" else name.lower(),
        "n_rows": len(rows),
        "active_columns": active_columns(analysis) if has_axes else rows.columns.tolist(),
        "eigenvalues": analysis.eigenvalues_["eigenvalue"].tolist() if has_axes else [],
        "labels": rows.index.tolist(),
    }
    if "cluster" in rows:
        record["clusters"] = rows.pop("cluster").to_numpy(object, na_value=None).tolist()
    return record | {"coordinates": rows.to_numpy().tolist()}


def _plain(value: Any, language: str) -> Any:
    """As JSON can hold it: tables as objects keyed by label, and no NaN."""
    if isinstance(value, pd.DataFrame):
        value = dict(zip(value.index, value.to_numpy().tolist(), strict=True))
    if isinstance(value, dict | pd.Series):
        return {
            key if isinstance(key, str) else label_text(key): _plain(item, language)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_plain(item, language) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else translate(value, language)
