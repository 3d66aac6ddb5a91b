"""The analysis commands. Each turns its flags into a procedure, and leaves the rest to the workflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from factoscope.cli.app import app
from factoscope.cli.options import (
    ANALYSIS,
    Choices,
    File,
    Language,
    LevelChoices,
    Outputs,
    RowChoices,
    Scale,
    Switch,
)
from factoscope.cli.reading import Reading
from factoscope.errors import DataError

if TYPE_CHECKING:
    from factoscope.workflow.procedure import Procedure

Scaled = Annotated[
    bool, Parameter(negative="--no-scale", group=ANALYSIS, help="Standardise the numeric columns.")
]
Repeated = Annotated[list[str] | None, Parameter(group=ANALYSIS)]
Observations = Annotated[
    int | None,
    Parameter(group=ANALYSIS, help="The file is a correlation or covariance matrix, from this many rows."),
]


def _example(*lines: str) -> dict[str, Any]:
    return {"help_epilogue": "\n\n".join(["Examples:", *(f"factoscope {line}" for line in lines)])}


def _parameters(choices: Choices, **own: object) -> dict[str, object]:
    """Those of the estimator. A flag that was not given leaves its default to the library."""
    from factoscope.workflow.selections import read_count

    count = {} if choices.components is None else {"n_components": read_count(choices.components)}
    return count | _weight_kind(choices) | own


def _weight_kind(choices: RowChoices) -> dict[str, object]:
    if choices.weight_kind == "auto":
        return {}
    if choices.weight is None:
        raise DataError("--weight-kind says what the weights are. Name their column with --weight.")
    return {"weight_kind": choices.weight_kind}


def _run(
    procedure: "Procedure",
    file: str,
    choices: RowChoices,
    outputs: Outputs,
    reading: Reading,
    size: Scale,
    *,
    supplementary: Sequence[str] = (),
    n_obs: int | None = None,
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
    options = reading.options(map(str, request.set_apart))
    study = analyze_file(procedure, file, options, request, destinations, size.stream)
    print_study(study, destinations, outputs.json, **summary_options)


@app.command(
    sort_key=0, **_example("analyze survey.xlsx --report survey.html", "analyze data.csv --clusters auto")
)
def analyze(
    file: File,
    /,
    *,
    scale: Scaled = True,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Choose PCA, MCA or FAMD from the columns, run it, and say why."""
    from factoscope.workflow.method_choice import Automatic

    given = _parameters(choices, missing=choices.missing, **({} if scale else {"scale": False}))
    _run(Automatic(given), file, choices, outputs, reading, size)


@app.command(
    sort_key=1,
    **_example(
        "pca tracks.csv --supplementary popularity --report tracks.html", "pca data.csv --no-scale --json"
    ),
)
def pca(
    file: File,
    /,
    *,
    scale: Scaled = True,
    n_obs: Observations = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Principal component analysis of the numeric columns. Categories are supplementary."""
    from factoscope.workflow.procedures.pca_procedure import PCAProcedure

    given = _parameters(choices, missing=choices.missing, scale=scale)
    _run(PCAProcedure(given), file, choices, outputs, reading, size, n_obs=n_obs)


@app.command(sort_key=2, **_example("ca counts.csv --figures figures", "ca survey.csv --columns region,vote"))
def ca(
    file: File,
    /,
    *,
    supplementary_measures: Repeated = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Correspondence analysis of a table of counts, or of two categorical columns.

    Parameters
    ----------
    supplementary_measures
        Measurements of the rows, to correlate with the axes. By default, the columns that cannot be counts.
    """
    from factoscope.workflow.procedures.ca_procedure import CAProcedure

    given = _parameters(choices, keep_totals=reading.keep_totals)
    measures = supplementary_measures or ()
    _run(CAProcedure(given, measures), file, choices, outputs, reading, size, supplementary=measures)


@app.command(
    sort_key=3, **_example("mca survey.sav --supplementary sex,age --clusters auto --tables survey.xlsx")
)
def mca(
    file: File,
    /,
    *,
    passive: Repeated = None,
    levels: LevelChoices = LevelChoices(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Multiple correspondence analysis of the categories and coded answers. Measurements are supplementary.

    Parameters
    ----------
    passive
        A level that shapes no axis, as COLUMN=LEVEL. Repeat for more.
    """
    from factoscope.workflow.procedures.mca_procedure import MCAProcedure

    given = _parameters(choices, missing=choices.missing, **vars(levels))
    _run(MCAProcedure(given, passive or ()), file, choices, outputs, reading, size)


@app.command(sort_key=4, **_example("famd customers.xlsx --categorical postcode --report customers.html"))
def famd(
    file: File,
    /,
    *,
    levels: LevelChoices = LevelChoices(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Factor analysis of mixed data: numbers and categories together."""
    from factoscope.workflow.procedures.famd_procedure import FAMDProcedure

    given = _parameters(choices, missing=choices.missing, **vars(levels))
    _run(FAMDProcedure(given), file, choices, outputs, reading, size)


@app.command(sort_key=5, **_example("mfa wines.csv --group nose=fruit,spice --group palate=acidity..balance"))
def mfa(
    file: File,
    /,
    *,
    group: Annotated[list[str], Parameter(alias="--groups", group=ANALYSIS)],
    supplementary_groups: Repeated = None,
    unscaled_groups: Repeated = None,
    scale: Scaled = True,
    levels: LevelChoices = LevelChoices(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Multiple factor analysis of groups of columns. Other columns are supplementary.

    Parameters
    ----------
    group
        A group, as NAME=A,B,C or NAME=FIRST..LAST. Repeat for each.
    supplementary_groups
        Groups to place on the axes without letting them shape the axes.
    unscaled_groups
        Groups whose columns share a unit, and are not standardised.
    """
    from factoscope.workflow.procedures.mfa_procedure import MFAProcedure

    given = _parameters(choices, missing=choices.missing, **vars(levels))
    procedure = MFAProcedure(given, group, supplementary_groups or (), unscaled_groups or (), scale)
    _run(procedure, file, choices, outputs, reading, size)


@app.command(
    sort_key=6,
    **_example(
        "fa items.csv --correlation polychoric --report items.html",
        "fa correlations.csv --n-obs 40 --prune --factors 3 --method principal --rotation varimax",
    ),
)
def fa(
    file: File,
    /,
    *,
    factors: Annotated[str, Parameter(alias="--components", group=ANALYSIS)] = "auto",
    method: Annotated[str, Parameter(group=ANALYSIS)] = "minres",
    rotation: Annotated[str, Parameter(group=ANALYSIS)] = "oblimin",
    correlation: Annotated[str, Parameter(group=ANALYSIS)] = "pearson",
    scores: Annotated[str, Parameter(group=ANALYSIS)] = "regression",
    prune: Annotated[Switch, Parameter(group=ANALYSIS)] = False,
    kmo_threshold: Annotated[float, Parameter(group=ANALYSIS)] = 0.5,
    cutoff: Annotated[float, Parameter(group=ANALYSIS)] = 0.0,
    n_obs: Observations = None,
    choices: RowChoices = RowChoices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Exploratory factor analysis, from adequacy to scores and scales.

    Parameters
    ----------
    factors
        How many factors: a number, or 'auto'.
    method
        The extraction: minres, ml, paf or principal.
    rotation
        oblimin, varimax, promax, quartimax, equamax, geomin, bifactor, none, and more.
    correlation
        pearson, spearman, polychoric, tetrachoric or mixed.
    scores
        regression, bartlett, ten_berge or anderson_rubin.
    prune
        First drop the item with the lowest KMO, again and again, until all pass.
    kmo_threshold
        The KMO that an item needs to survive pruning.
    cutoff
        Hide smaller loadings in the summary.
    """
    from factoscope.workflow.procedures.fa_procedure import FAProcedure

    if not factors.isdecimal() and factors not in ("auto", "parallel"):
        raise DataError(f"--factors takes a whole number or 'auto', not {factors!r}.")
    given = {
        "n_factors": int(factors) if factors.isdecimal() else None,
        "method": method,
        "rotation": None if rotation.lower() == "none" else rotation,
        "correlation": correlation,
        "scores": scores,
        "missing": "pairwise" if choices.missing == "impute" else choices.missing,
        **_weight_kind(choices),
    }
    procedure = FAProcedure(given, kmo_threshold if prune else None)
    _run(procedure, file, choices, outputs, reading, size, n_obs=n_obs, cutoff=cutoff)


@app.command(
    sort_key=7, **_example("pca train.csv --save pca.model", "project pca.model new.csv --output scores.csv")
)
def project(
    model: Path,
    file: File,
    /,
    *,
    output: Path | None = None,
    tables: Path | None = None,
    unknown: Literal["error", "ignore"] | None = None,
    json: Switch = False,
    language: Language = "en",
    reading: Reading = Reading(),
    stream: Annotated[bool | None, Parameter(negative="--no-stream")] = None,
) -> None:
    """Place the rows of a file on a saved model's axes, and print their coordinates as CSV.

    Parameters
    ----------
    model
        A file written by --save.
    output
        Write them to this .csv or .parquet file instead.
    tables
        Write them, with the model's other results, in this folder or .xlsx workbook.
    unknown
        Refuse a level that the model never saw, or give it no pull.
    json
        Print one JSON object instead.
    language
        The language of the notes.
    stream
        Read block by block. By default, files of more than 1 GB are.
    """
    from factoscope.cli.printing import print_projection
    from factoscope.workflow.destinations import Destinations
    from factoscope.workflow.projection import project_file

    destinations = Destinations(tables=tables, coordinates=output, language=language)
    with project_file(model, file, reading.options, destinations, stream, unknown) as projection:
        print_projection(projection, destinations, json)
