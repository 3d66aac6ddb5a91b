"""The JSON object that a command prints."""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from factoscope.choices import Language
from factoscope.messages import translate
from factoscope.model.estimator import Estimator
from factoscope.model.interface import Model
from factoscope.registry import METHODS
from factoscope.summary import label_text
from factoscope.workflow.study_summary import Study


def to_json(record: Mapping[str, object], notes: list[str], language: Language) -> str:
    return json.dumps(_plain({**record, "notes": list(notes)}, language), allow_nan=False)


def study_record(study: Study) -> dict[str, object]:
    model, roles = study.model, study.roles
    record: dict[str, object] = {
        "method": study.method,
        "n_rows": model.n_rows_,
        "active_columns": model.source_columns(),
        "supplementary_columns": roles.supplementary,
        "left_out": roles.left_out,
        "label": roles.label,
        "weight": roles.weight,
        "weight_kind": model.weight_kind_,
        **model.key_figures(),
    }
    if study.reason:
        record |= {"reason": study.reason, "recommended": study.recommended, "suggestions": study.suggestions}
    if study.clusters:
        record |= study.clusters.key_figures()
    return record | {"findings": [vars(finding) for finding in study.findings], "code": study.code}


def projection_record(model: Estimator, rows: pd.DataFrame) -> dict[str, object]:
    analysis = model.ordination() if isinstance(model, Model) else None
    method = METHODS[type(analysis or model).__name__]
    record: dict[str, object] = {
        "method": method.command or method.name.lower(),
        "n_rows": len(rows),
        "active_columns": analysis.source_columns() if analysis else rows.columns.tolist(),
        "eigenvalues": analysis.eigenvalues_["eigenvalue"].tolist() if analysis else [],
        "labels": rows.index.tolist(),
    }
    if isinstance(model, Model) and model.clustering():
        record["clusters"] = rows.iloc[:, 0].to_numpy(object, na_value=None).tolist()
        rows = rows.iloc[:, 1:]
    return record | {"coordinates": rows.to_numpy().tolist()}


def _plain(value: object, language: Language) -> object:
    """As JSON can hold it: tables as objects keyed by label, and no NaN."""
    if isinstance(value, pd.DataFrame):
        value = dict(zip(value.index, value.to_numpy().tolist(), strict=True))
    if isinstance(value, dict | pd.Series):
        return {
            key if isinstance(key, str) else label_text(key): _plain(item, language)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_plain(item, language) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not np.isfinite(value):
        return None
    return (
        value
        if value is None or isinstance(value, int | float)
        else translate(value, language)
        if isinstance(value, str)
        else str(value)
    )
