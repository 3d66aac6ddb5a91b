"""`analyze`: the analysis of a table in memory."""

from collections.abc import Iterable
from typing import Any, Literal

from factoscope.aliases import ColumnList, Label, TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.errors import require_choice, warn
from factoscope.workflow.input_table import open_data
from factoscope.workflow.method_choice import Automatic
from factoscope.workflow.request import Request
from factoscope.workflow.steps import run_steps
from factoscope.workflow.study import Study


def analyze(
    data: TableLike,
    *,
    supplementary: ColumnList = (),
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
    categorical: ColumnList = None,
    numeric: ColumnList = None,
    keep_totals: bool = False,
    matrix: Literal["auto", "none"] = "auto",
    **options: Any,
) -> Study:
    """Work out each column's role, choose PCA, MCA or FAMD, fit it, and recommend a number of dimensions.

    Identifiers, dates, free text, totals and nearly empty rows are left out, with a note. What is in doubt
    is refused: a correlation matrix, numbers that may be codes, a value such as 999 that may be a gap.

    Parameters
    ----------
    supplementary : columns to place on the axes without letting them shape the axes.
    sample_weight : the name of a column, or one weight for each row.
    weight_kind : whether the weights are "counts" of repeated rows or "sampling" weights, as in `PCA`.
    categorical, numeric : columns to take as such, whatever they look like.
    keep_totals : keep the rows and the columns that are the sum or the mean of others.
    matrix : "none" if a table that looks like a matrix of correlations or distances holds observations.
    options : parameters of the estimator, such as `n_components`.

    Examples
    --------
    >>> import factoscope as fs
    >>> study = fs.analyze(fs.read_table("examples/penguins.csv"))
    >>> study.method, study.recommended
    ('famd', 3)
    """
    require_choice("matrix", matrix, ("auto", "none"))
    kinds = {"categorical": _columns(categorical), "numeric": _columns(numeric)}
    table = open_data(data, **kinds, keep_totals=keep_totals)
    column, values = (sample_weight, None) if isinstance(sample_weight, str) else (None, sample_weight)
    request = Request(supplementary=_columns(supplementary), weight=column, row_weights=values, matrix=matrix)
    given = (
        options | {"weight_kind": weight_kind} | {name: columns for name, columns in kinds.items() if columns}
    )
    study = run_steps(Automatic(given), table, request).study
    warn(study.table_notes)
    return study


def _columns(names: ColumnList) -> list[Label]:
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
