"""What a command prints and writes."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import factoscope as fs
from factoscope.cli.app import tell, tell_notes
from factoscope.cli.opening import Opened, input_files
from factoscope.cli.request import Request
from factoscope.errors import DataError
from factoscope.export.images import write_figures
from factoscope.messages import say, translate
from factoscope.study.automatic import Study, active_columns
from factoscope.summary import label_text


def write_outputs(study: Study, request: Request, table: Opened, shown: Any) -> None:
    outputs, model = request.outputs, study.clusters or study.model
    if outputs.save:
        fs.save(model, outputs.save, missing_values=request.reading.missing_values)
    if outputs.tables:
        write_tables(model, request, table, study.notes)
    if outputs.figures:
        figures = fs.plot.standard_figures(model, shown, outputs.language)
        write_figures(figures, outputs.figures, outputs.figure_format)
    if outputs.report:
        file = Path(request.file)
        sampled = table.scan is not None and study.method != "ca"
        fs.write_report(
            model,
            shown,
            outputs.report,
            outputs.language,
            title=None if request.file == "-" else file.name,
            # A report gets passed on, and should not carry its author's folders with it.
            code=study.code.replace(
                repr(request.file), repr(file.name if file.is_absolute() else request.file)
            ),
            notes=study.table_notes,
            set_aside=study.roles.left_out,
            sampled_from=study.model.n_rows_ if sampled else None,
        )
    for path in filter(None, (outputs.save, outputs.tables, outputs.figures, outputs.report)):
        tell(translate(say("Wrote {path}", path=str(path)), outputs.language))


def write_tables(
    model: Any, request: Request, table: Opened, notes: list[str], projected: bool = False
) -> None:
    from factoscope.export.results import note_table, result_tables
    from factoscope.export.workbook import is_workbook, write_all

    path = request.outputs.tables
    assert path is not None
    is_ca = request.method == "ca"
    has_items = request.method == "fa" and table.scan is None and request.n_obs is None
    tables = result_tables(model, table.sample if is_ca or has_items else None)
    if notes:
        tables["notes"] = note_table([translate(note, request.outputs.language) for note in notes])
    by_block = (table.scan is not None and not is_ca) or projected
    if by_block and is_workbook(path) and table.scan is not None:
        raise DataError("A streamed table's rows go to a folder, not to a workbook. Give --tables a folder.")
    write_all(tables, path, table.coordinates(model) if by_block else None, input_files(request.file))


def show(study: Study, request: Request) -> None:
    outputs = request.outputs
    # The summary holds the notes too, and a terminal need not show them twice.
    if outputs.json or not (sys.stdout.isatty() and sys.stderr.isatty()):
        tell_notes(study.notes, outputs.language)
    if outputs.json:
        print_json(study_record(study), study.notes, outputs.language)
    else:
        print(study.summary(outputs.language, **({"cutoff": request.cutoff} if request.cutoff else {})))


def print_json(record: dict[str, Any], notes: list[str], language: str) -> None:
    print(json.dumps(_plain(record | {"notes": list(notes)}, language), allow_nan=False))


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
