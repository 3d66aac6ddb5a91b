"""From the flags that the analysis commands share to a run of the workflow."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from factoscope.choices import Preprocess
from factoscope.cli.options import (
    ANALYSIS,
    Choices,
    Outputs,
    Permutations,
    RowChoices,
    Scale,
)
from factoscope.cli.reading import Reading
from factoscope.errors import DataError
from factoscope.messages import say

if TYPE_CHECKING:
    from factoscope.workflow.procedure import Procedure

Scaled = Annotated[
    bool, Parameter(negative="--no-scale", group=ANALYSIS, help="Standardise the numeric columns.")
]
Transform = Annotated[
    Preprocess | None,
    Parameter(group=ANALYSIS, help="Take logarithms, log-ratios of shares, or Hellinger's roots of shares."),
]
Repeated = Annotated[list[str] | None, Parameter(group=ANALYSIS)]
Observations = Annotated[
    int | None,
    Parameter(group=ANALYSIS, help="The file is a correlation or covariance matrix, from this many rows."),
]


def examples(*lines: str) -> dict[str, Any]:
    return {"help_epilogue": "\n\n".join(["Examples:", *(f"factoscope {line}" for line in lines)])}


def parameters(choices: Choices, **own: object) -> dict[str, object]:
    """Those of the estimator. A flag that was not given leaves its default to the library."""
    from factoscope.workflow.selections import read_count

    count = {} if choices.components is None else {"n_components": read_count(choices.components)}
    return count | weight_kind(choices) | {name: value for name, value in own.items() if value is not None}


def weight_kind(choices: RowChoices) -> dict[str, object]:
    if choices.weight_kind == "auto":
        return {}
    if choices.weight is None:
        raise DataError(say("--weight-kind says what the weights are. Name their column with --weight."))
    return {"weight_kind": choices.weight_kind}


def run(
    procedure: "Procedure",
    file: str,
    choices: RowChoices,
    outputs: Outputs,
    reading: Reading,
    size: Scale,
    *,
    supplementary: Sequence[str] = (),
    n_obs: int | None = None,
    tests: Permutations | None = None,
    **summary_options: float,
) -> None:
    from factoscope.cli.printing import print_study
    from factoscope.workflow.destinations import Destinations
    from factoscope.workflow.file_analysis import analyze_file
    from factoscope.workflow.request import Request
    from factoscope.workflow.selections import read_axes, read_cluster_count

    request = Request(
        supplementary=[*(choices.supplementary if isinstance(choices, Choices) else ()), *supplementary],
        supplementary_rows=choices.supplementary_rows,
        weight=choices.weight,
        clusters=read_cluster_count(choices.clusters),
        linkage=choices.linkage,
        **vars(tests or Permutations()),
        matrix=choices.matrix,
        n_obs=n_obs,
        scheduler=size.scheduler,
        flip=read_axes(choices.flip),
        axis_names=[name.strip() for names in choices.axis_names for name in names.split(",")],
    )
    destinations = Destinations(
        report=outputs.report,
        tables=outputs.tables,
        figures=outputs.figures,
        figure_format=outputs.figure_format,
        model=outputs.save,
        language=outputs.language,
    )
    options = reading.options(map(str, chain(request.set_apart, *procedure.terms().values())))
    study = analyze_file(procedure, file, options, request, destinations, size.stream)
    print_study(study, destinations, outputs.json, **summary_options)
