"""The steps of every analysis: checks on the table, roles, weights, the model, the clusters."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from factoscope.errors import DataError
from factoscope.interpret.orientation import flip, name_axes
from factoscope.messages import say
from factoscope.model.estimator import Estimator, Layer
from factoscope.model.interface import Model
from factoscope.model.ordination import Ordination
from factoscope.narrative.python_code import fit_lines
from factoscope.tables.correlation import Correlation
from factoscope.tables.opening import open_source
from factoscope.tables.row_selection import read_rows
from factoscope.tables.sampling import sample_rows
from factoscope.workflow.case import Case
from factoscope.workflow.column_roles import Candidates, Roles, assign_roles
from factoscope.workflow.input_table import InputTable
from factoscope.workflow.item_checks import refuse_missing_codes
from factoscope.workflow.procedure import Choice, Design, Procedure
from factoscope.workflow.request import Request
from factoscope.workflow.scheduler import on_scheduler
from factoscope.workflow.study_summary import Study
from factoscope.workflow.table_checks import check_table


@dataclass(frozen=True)
class Outcome:
    """A study, beside what it was made from."""

    study: Study
    procedure: Procedure
    design: Design
    clustered: pd.DataFrame | None  # the sample that was clustered, if not all the rows were


def run_steps(
    procedure: Procedure, table: InputTable, request: Request, layer: Layer = Estimator.like
) -> Outcome:
    """Through `layer` a program gets scikit-learn estimators, which a command does without."""
    choice, table, roles = plan(procedure, table, request)
    procedure, request = choice.procedure, choice.request
    model = cast("Ordination", layer(procedure.method())(**procedure.parameters(table, roles)))
    design = procedure.refine(design_of(table.without(list(roles.left_out)), roles, request))
    _fit(model, design, request.scheduler)
    roles = procedure.fitted_roles(model, design.roles)

    notes = [*design.table.notes, *roles.notes, *choice.notes]
    clusters, sample = None, None
    if request.clusters:
        if design.table.scan is not None and not procedure.gathers_rows:
            sample = streamed_sample(design.table, model, extremes=False)
            notes.append(
                say("The clusters were found on a random sample of {count:,} rows.", count=len(sample))
            )
        rows = design.table.data if sample is None else sample
        from factoscope.clusters import HCPC

        clusters = model.like(HCPC).from_fitted(
            model, rows, design.weights, n_clusters=request.clusters, linkage=request.linkage
        )

    if request.flip or request.axis_names:
        turned = name_axes(flip(clusters or model, request.flip), request.axis_names)
        model, clusters = turned.ordination(), turned.clustering()

    code = _code(model, design, request)
    study = Study(
        procedure.name,
        model,
        roles,
        code,
        choice.reason,
        choice.advice,
        notes,
        clusters,
        design.preamble,
        None if design.matrix or design.table.scan is not None else design.table.rows,
        procedure.before(design),
        procedure.after(model, design, request),
    )
    return Outcome(study, procedure, design, sample)


def plan(procedure: Procedure, table: InputTable, request: Request) -> tuple[Choice, InputTable, Roles]:
    """The checked table and its columns' roles, under the procedure that is to take it."""
    terms = {column: role for role, names in procedure.terms().items() for column in table.match(names)}
    request = replace(
        request, supplementary=[*request.supplementary, *terms, *filter(None, [request.strata])]
    )
    checked = check_table(Case(procedure.adapt(table, request), request, procedure))
    table = checked.table
    choice = procedure.choose(table, checked.request)
    procedure, request = choice.procedure, choice.request

    candidates = Candidates.of(table, request)
    roles = assign_roles(candidates, procedure.select(candidates, request), request)
    if procedure.takes_measures:
        refuse_missing_codes(table, roles)
    others = [name for name in roles.supplementary if name not in terms]
    return choice, table, replace(roles, supplementary=others, terms=terms)


def streamed_sample(table: InputTable, model: Ordination, extremes: bool) -> pd.DataFrame:
    """Rows drawn at random, and perhaps the most extreme ones, which a figure should not miss."""
    sample = sample_rows(table.scan, model.coordinates)
    rows = sample.rows if table.label else sample.rows.set_axis(sample.rows.index + 1)
    return rows if extremes else rows[sample.drawn]


def design_of(table: InputTable, roles: Roles, request: Request) -> Design:
    design = _weighed(table, roles, request)
    if request.n_obs is None:
        return design
    if request.clusters:
        raise DataError(say("A correlation matrix has no rows to cluster. Give the table of observations."))
    kind = request.matrix if request.matrix in ("correlation", "covariance") else "auto"
    code = f"df = fs.Correlation(df, {request.n_obs}{'' if kind == 'auto' else f', kind={kind!r}'})"
    return replace(design, matrix=Correlation(table.rows, request.n_obs, kind=kind), code=[code])


def _weighed(table: InputTable, roles: Roles, request: Request) -> Design:
    """A supplementary row is one that weighs nothing."""
    if request.row_weights is not None:
        if table.kept is None:
            return Design(table, roles, request.row_weights, "weights")
        gone = set(np.flatnonzero(~table.kept).tolist())
        code = f"[weight for row, weight in enumerate(weights) if row not in {gone}]"
        return Design(table, roles, table.among_kept(request.row_weights), code)
    column = None if roles.weight is None else str(roles.weight)
    if not request.supplementary_rows:
        return Design(table, roles, column, column and repr(column))
    if table.scan is not None:
        raise DataError(
            say("--supplementary-rows needs the table in memory. Use --no-stream, or factoscope project.")
        )
    flags = table.among_kept(read_rows(request.supplementary_rows, table.all_rows, table.label is not None))
    if not flags.any():
        return Design(table, roles, column, column and repr(column))
    code = f"[row not in {set(np.flatnonzero(flags).tolist())} for row in range(len(df))]"
    if column is None:
        return Design(table, roles, 1.0 - flags, code)
    # The name still tells counts from sampling weights.
    weights = pd.Series(open_source(table.rows, column).head.weights, table.rows.index, name=column) * ~flags
    # In the code, it is `pop` that takes the column out.
    table = replace(table.without([column]), dropped=table.dropped)
    return Design(table, roles, weights, f"df.pop({column!r}) * {code}")


def _fit(model: Ordination, design: Design, scheduler: str | None) -> None:
    if scheduler is None or design.matrix is not None:
        model.fit(design.matrix or design.table.data, sample_weight=design.weights)
        return
    with on_scheduler(design.table, scheduler) as partitions:
        model.fit(partitions, sample_weight=design.weights)


def _code(model: Ordination, design: Design, request: Request) -> str:
    whole: Model = model
    if request.clusters:
        from factoscope.clusters import HCPC

        whole = HCPC(model, None if request.clusters == "auto" else request.clusters, linkage=request.linkage)
    lines = ["import factoscope as fs", *design.table.code, *design.code]
    return "\n".join([*lines, *fit_lines(whole, "df", design.weights_code, model), "print(model.summary())"])
