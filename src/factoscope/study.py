"""`analyze`: the analysis of a table in memory."""

from typing import Literal

from factoscope.aliases import ColumnList, TableLike, Weights, as_list
from factoscope.core.row_count import WeightKindOption
from factoscope.errors import require_choice, warn
from factoscope.model.state import Stored
from factoscope.scikit_learn import estimator
from factoscope.workflow.input_table import open_data
from factoscope.workflow.method_choice import Automatic
from factoscope.workflow.procedure import Procedure, procedure_of
from factoscope.workflow.request import Request
from factoscope.workflow.steps import run_steps
from factoscope.workflow.study_summary import Study


def analyze(
    data: TableLike,
    *,
    method: str = "auto",
    supplementary: ColumnList = (),
    sample_weight: Weights = None,
    weight_kind: WeightKindOption = "auto",
    categorical: ColumnList = None,
    numeric: ColumnList = None,
    clusters: int | Literal["auto"] | None = None,
    keep_totals: bool = False,
    matrix: Literal["auto", "none"] = "auto",
    **options: Stored,
) -> Study:
    """Work out each column's role, choose PCA, MCA or FAMD, fit it, and recommend a number of dimensions.

    Identifiers, dates, free text, totals and nearly empty rows are left out, with a note. What is in doubt
    is refused: a correlation matrix, numbers that may be codes, a value such as 999 that may be a gap.

    Parameters
    ----------
    method : the name of a command, such as "ca" or "fa", or that of a registered method, in place of
        our choice.
    supplementary : columns to place on the axes without letting them shape the axes.
    sample_weight : the name of a column, or one weight for each row.
    weight_kind : whether the weights are "counts" of repeated rows or "sampling" weights, as in `PCA`.
    categorical, numeric : columns to take as such, whatever they look like.
    clusters : "auto" or a count, to cluster the rows on the axes.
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
    kinds = {"categorical": as_list(categorical), "numeric": as_list(numeric)}
    table = open_data(data, **kinds, keep_totals=keep_totals)
    column, values = (sample_weight, None) if isinstance(sample_weight, str) else (None, sample_weight)
    request = Request(
        supplementary=as_list(supplementary),
        weight=column,
        row_weights=values,
        matrix=matrix,
        clusters=clusters,
    )
    given = options | ({} if weight_kind == "auto" else {"weight_kind": weight_kind})
    if method == "auto":
        procedure: Procedure = Automatic(
            given | {name: columns for name, columns in kinds.items() if columns}
        )
    else:
        chosen = procedure_of(method)
        shared = {
            "keep_totals": keep_totals,
            **{name: table.match(columns) for name, columns in kinds.items()},
        }
        procedure = chosen.of(
            given | {name: own for name, own in shared.items() if own and name in chosen.parameter_names()}
        )
    study = run_steps(procedure, table, request, estimator).study
    warn(study.table_notes)
    return study
