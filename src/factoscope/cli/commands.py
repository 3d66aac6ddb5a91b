"""The analysis commands. Each turns its flags into a procedure, and leaves the rest to the workflow."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from factoscope.cli.app import app
from factoscope.cli.options import (
    ANALYSIS,
    Choices,
    File,
    Language,
    LevelChoices,
    Outputs,
    Scale,
    Switch,
)
from factoscope.cli.reading import Reading
from factoscope.cli.running import (
    Observations,
    Repeated,
    Scaled,
    Transform,
    examples,
    parameters,
    run,
)


@app.command(
    sort_key=0, **examples("analyze survey.xlsx --report survey.html", "analyze data.csv --clusters auto")
)
def analyze(
    file: File,
    /,
    *,
    scale: Scaled = True,
    preprocess: Transform = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Choose PCA, MCA or FAMD from the columns, run it, and say why."""
    from factoscope.workflow.method_choice import Automatic

    given = parameters(
        choices, missing=choices.missing, preprocess=preprocess, scale=None if scale else False
    )
    run(Automatic(given), file, choices, outputs, reading, size)


@app.command(
    sort_key=1,
    **examples(
        "pca tracks.csv --supplementary popularity --report tracks.html", "pca data.csv --no-scale --json"
    ),
)
def pca(
    file: File,
    /,
    *,
    scale: Scaled = True,
    preprocess: Transform = None,
    robust: Annotated[
        Switch, Parameter(group=ANALYSIS, help="Keep outlying rows from shaping the axes.")
    ] = False,
    n_obs: Observations = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Principal component analysis of the numeric columns. Categories are supplementary."""
    from factoscope.workflow.procedures.pca_procedure import PCAProcedure, RobustProcedure

    given = parameters(choices, missing=choices.missing, scale=scale, preprocess=preprocess)
    run(
        (RobustProcedure if robust else PCAProcedure)(given),
        file,
        choices,
        outputs,
        reading,
        size,
        n_obs=n_obs,
    )


@app.command(sort_key=2, **examples("ca counts.csv --figures figures", "ca survey.csv --columns region,vote"))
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

    given = parameters(choices, keep_totals=reading.keep_totals)
    measures = supplementary_measures or ()
    run(CAProcedure(given, measures), file, choices, outputs, reading, size, supplementary=measures)


@app.command(
    sort_key=3, **examples("mca survey.sav --supplementary sex,age --clusters auto --tables survey.xlsx")
)
def mca(
    file: File,
    /,
    *,
    passive: Repeated = None,
    subcloud: Repeated = None,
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
    subcloud
        Analyse only the rows of this COLUMN=LEVEL, in the metric of all the rows.
    """
    from factoscope.workflow.procedures.mca_procedure import MCAProcedure

    given = parameters(choices, missing=choices.missing, **vars(levels))
    run(MCAProcedure(given, passive or (), subcloud or ()), file, choices, outputs, reading, size)


@app.command(sort_key=4, **examples("famd customers.xlsx --categorical postcode --report customers.html"))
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

    given = parameters(choices, missing=choices.missing, **vars(levels))
    run(FAMDProcedure(given), file, choices, outputs, reading, size)


@app.command(sort_key=5, **examples("mfa wines.csv --group nose=fruit,spice --group palate=acidity..balance"))
def mfa(
    file: File,
    /,
    *,
    group: Annotated[list[str], Parameter(alias="--groups", group=ANALYSIS)],
    supplementary_groups: Repeated = None,
    unscaled_groups: Repeated = None,
    frequency_groups: Repeated = None,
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
    frequency_groups
        Groups that are tables of counts.
    """
    from factoscope.workflow.procedures.mfa_procedure import MFAProcedure

    given = parameters(choices, missing=choices.missing, frequency_groups=frequency_groups, **vars(levels))
    procedure = MFAProcedure(given, group, supplementary_groups or (), unscaled_groups or (), scale)
    run(procedure, file, choices, outputs, reading, size)


@app.command(
    sort_key=30, **examples("pca train.csv --save pca.model", "project pca.model new.csv --output scores.csv")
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
