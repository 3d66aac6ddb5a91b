"""The commands on questionnaires: exploration, confirmation and scales."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from factoscope.choices import Language
from factoscope.cli.app import app
from factoscope.cli.options import ANALYSIS, File, Outputs, RowChoices, Scale, Switch
from factoscope.cli.reading import Reading
from factoscope.cli.running import Observations, Repeated, examples, run, weight_kind
from factoscope.errors import DataError
from factoscope.messages import say

Groups = Annotated[
    str | None, Parameter(group=ANALYSIS, help="A column of groups, across which to test invariance.")
]
Limits = Annotated[
    str | None,
    Parameter(
        group=ANALYSIS, allow_leading_hyphen=True, help="The lowest and the highest answer, as in 1,5."
    ),
]
Key = Annotated[
    list[str] | None,
    Parameter(
        alias=["--factor", "--scale"],
        group=ANALYSIS,
        help="NAME=A,-B,C, where a minus sign marks a reversed item. Repeat for each.",
    ),
]
KeyFile = Annotated[
    Path | None, Parameter(group=ANALYSIS, help="A text file with one such key on each line.")
]
Flag = Annotated[Switch, Parameter(group=ANALYSIS)]


@app.command(
    sort_key=20,
    **examples(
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
    compare: Annotated[int | None, Parameter(group=ANALYSIS)] = None,
    omega: Annotated[Switch, Parameter(group=ANALYSIS)] = False,
    confirm: Annotated[Switch, Parameter(group=ANALYSIS)] = False,
    by: Groups = None,
    limits: Limits = None,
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
    compare
        Add a table of the fit of 1 to this many factors.
    omega
        Add ω hierarchical, from a general factor behind the others.
    confirm
        Explore on half of the rows, and fit a confirmatory model on the rest.
    """
    from factoscope.workflow.procedures.fa_procedure import FAProcedure
    from factoscope.workflow.selections import read_limits

    if not factors.isdecimal() and factors not in ("auto", "parallel"):
        raise DataError(say("--factors takes a whole number or 'auto', not {factors!r}.", factors=factors))
    given = {
        "n_factors": int(factors) if factors.isdecimal() else None,
        "method": method,
        "rotation": None if rotation.lower() == "none" else rotation,
        "correlation": correlation,
        "scores": scores,
        "missing": "pairwise" if choices.missing == "impute" else choices.missing,
        **weight_kind(choices),
    }
    procedure = FAProcedure(
        given, kmo_threshold if prune else None, confirm, compare, omega, by=by, limits=read_limits(limits)
    )
    run(procedure, file, choices, outputs, reading, size, n_obs=n_obs, cutoff=cutoff)


@app.command(
    sort_key=21,
    **examples("cfa survey.csv --factor calm=q1,-q2,q3 --factor warm=q4..q8 --ordinal --by region"),
)
def cfa(
    file: File,
    /,
    *,
    key: Key = None,
    keys: KeyFile = None,
    ordinal: Flag = False,
    robust: Flag = False,
    orthogonal: Flag = False,
    bifactor: Flag = False,
    correlated: Repeated = None,
    by: Groups = None,
    limits: Limits = None,
    n_obs: Observations = None,
    choices: RowChoices = RowChoices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Confirmatory factor analysis, with screening, reliability and, across groups, invariance.

    Parameters
    ----------
    ordinal
        The items are ratings: fit by WLSMV rather than by maximum likelihood.
    robust
        Correct the test and the standard errors for items that are not normal.
    orthogonal
        Hold the factors uncorrelated.
    bifactor
        Add a general factor behind every item.
    correlated
        Two items whose residuals correlate, as in q1,q2. Repeat for more.
    """
    from factoscope.workflow.procedures.cfa_procedure import CFAProcedure
    from factoscope.workflow.selections import read_keys, read_limits, read_pairs

    given = {
        "factors": read_keys(key or (), keys),
        "ordinal": ordinal,
        "robust": robust,
        "orthogonal": orthogonal,
        "bifactor": bifactor,
        "correlated_residuals": read_pairs(correlated or (), "--correlated") or None,
        "missing": "available" if choices.missing == "impute" else choices.missing,
        **weight_kind(choices),
    }
    run(
        CFAProcedure(given, by=by, limits=read_limits(limits)),
        file,
        choices,
        outputs,
        reading,
        size,
        n_obs=n_obs,
    )


@app.command(
    sort_key=22, **examples("scales survey.csv --scale calm=q1,-q2,q3 --limits 1,5 --scores scores.csv")
)
def scales(
    file: File,
    /,
    *,
    key: Key = None,
    keys: KeyFile = None,
    limits: Limits = None,
    min_answered: Annotated[float, Parameter(group=ANALYSIS)] = 0.5,
    weight: Annotated[str | None, Parameter(group=ANALYSIS)] = None,
    scores: Path | None = None,
    report: Path | None = None,
    tables: Path | None = None,
    json: Switch = False,
    language: Language = "en",
    reading: Reading = Reading(),
) -> None:
    """Score scales that you define, and measure their reliability.

    Parameters
    ----------
    min_answered
        The share of a scale's items that a row must answer to be scored.
    weight
        The column that holds each row's weight.
    scores
        Write each row's scores to this .csv or .parquet file.
    report
        Write a report, as an .html or a .docx file.
    tables
        Write the tables in this folder, or in this .xlsx, .tex or .md file.
    json
        Print one JSON object instead of the summary.
    language
        The language of the messages, the tables and the report.
    """
    from factoscope.cli.printing import print_scoring
    from factoscope.workflow.destinations import Destinations
    from factoscope.workflow.procedures.cfa_procedure import ScalesProcedure
    from factoscope.workflow.request import Request
    from factoscope.workflow.scale_scoring import score_file
    from factoscope.workflow.selections import read_keys, read_limits

    given = {"keys": read_keys(key or (), keys), "min_answered": min_answered}
    procedure, request = ScalesProcedure(given, limits=read_limits(limits)), Request(weight=weight)
    written = Destinations(report=report, tables=tables, coordinates=scores, language=language)
    print_scoring(
        score_file(procedure, file, reading.options(map(str, request.set_apart)), request, written),
        written,
        json,
    )
