"""The commands for classes, constraints, distances and pairs of tables."""

from typing import Annotated, Literal

from cyclopts import Parameter

from factoscope.choices import DistanceCorrection, Preprocess
from factoscope.cli.app import app
from factoscope.cli.options import ANALYSIS, Choices, File, Outputs, Permutations, Scale, Switch
from factoscope.cli.reading import Reading
from factoscope.cli.running import Repeated, Scaled, Transform, examples, parameters, run
from factoscope.errors import DataError
from factoscope.messages import say

Classes = Annotated[str, Parameter(group=ANALYSIS, help="The column that holds each row's class.")]
Base = Annotated[
    Literal["pca", "ca", "mca"],
    Parameter(group=ANALYSIS, help="The analysis that suits the table: of numbers, counts or categories."),
]
Constraints = Annotated[
    list[str] | None, Parameter(group=ANALYSIS, help="The explanatory columns, in order.")
]
Conditions = Annotated[
    list[str] | None, Parameter(group=ANALYSIS, help="Columns whose effects are taken out first.")
]
Text = Annotated[str | None, Parameter(group=ANALYSIS)]


@app.command(sort_key=10, **examples("lda iris.csv --classes species --report iris.html"))
def lda(
    file: File,
    /,
    *,
    classes: Classes,
    priors: Repeated = None,
    shrinkage: Text = None,
    preprocess: Transform = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Linear discriminant analysis, with a cross-validated classification.

    Parameters
    ----------
    priors
        'equal', or CLASS=PROBABILITY for each class. By default, the classes' shares of the rows.
    shrinkage
        'auto', or a number from 0 to 1, for collinear columns or more columns than rows.
    """
    from factoscope.workflow.procedures.term_procedures import LDAProcedure
    from factoscope.workflow.selections import read_count, read_priors

    own = {"priors": priors and read_priors(priors), "shrinkage": shrinkage and read_count(shrinkage)}
    given = parameters(choices, classes=classes, missing=choices.missing, preprocess=preprocess, **own)
    run(LDAProcedure(given), file, choices, outputs, reading, size)


def _of_classes(
    kind: str, method: str, choices: Choices, reading: Reading, scale: bool, preprocess: Preprocess | None
) -> tuple[str, dict[str, object]]:
    if method != "pca" and (preprocess or not scale):
        raise DataError(say("--preprocess and --no-scale apply to --method pca alone. Leave them out."))
    own: dict[str, dict[str, object]] = {
        "pca": {"missing": choices.missing, "scale": scale, "preprocess": preprocess},
        "ca": {"keep_totals": reading.keep_totals},
        "mca": {"missing": choices.missing},
    }
    return kind if method == "pca" else f"{kind}_{method}", parameters(choices, **own[method])


@app.command(
    sort_key=11,
    **examples("between birds.csv --classes species", "between plots.csv --classes soil --method ca"),
)
def between(
    file: File,
    /,
    *,
    classes: Classes,
    method: Base = "pca",
    scale: Scaled = True,
    preprocess: Transform = None,
    tests: Permutations = Permutations(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """The axes along which classes of rows differ most, with a permutation test."""
    from factoscope.workflow.procedure import procedure_of

    name, given = _of_classes("between", method, choices, reading, scale, preprocess)
    run(procedure_of(name)(given | {"classes": classes}), file, choices, outputs, reading, size, tests=tests)


@app.command(sort_key=12, **examples("within birds.csv --classes species"))
def within(
    file: File,
    /,
    *,
    classes: Classes,
    method: Base = "pca",
    scale: Scaled = True,
    preprocess: Transform = None,
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """The axes of what is left once the differences between classes are set aside."""
    from factoscope.workflow.procedure import procedure_of

    name, given = _of_classes("within", method, choices, reading, scale, preprocess)
    run(procedure_of(name)(given | {"classes": classes}), file, choices, outputs, reading, size)


@app.command(
    sort_key=13, **examples("rda sites.csv --constraints depth,soil --preprocess hellinger --no-scale")
)
def rda(
    file: File,
    /,
    *,
    constraints: Constraints = None,
    conditions: Conditions = None,
    scale: Scaled = True,
    preprocess: Transform = None,
    tests: Permutations = Permutations(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Redundancy analysis: what the constraints explain of the other numeric columns, with its tests."""
    from factoscope.workflow.procedures.term_procedures import RDAProcedure

    given = parameters(
        choices,
        constraints=constraints,
        conditions=conditions,
        missing=choices.missing,
        scale=scale,
        preprocess=preprocess,
    )
    run(RDAProcedure(given), file, choices, outputs, reading, size, tests=tests)


@app.command(sort_key=14, **examples("cca sites.csv --constraints depth,soil --report sites.html"))
def cca(
    file: File,
    /,
    *,
    constraints: Constraints = None,
    conditions: Conditions = None,
    tests: Permutations = Permutations(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Canonical correspondence analysis: what the constraints explain of counts, with its tests."""
    from factoscope.workflow.procedures.term_procedures import CCAProcedure

    given = parameters(
        choices, constraints=constraints, conditions=conditions, keep_totals=reading.keep_totals
    )
    run(CCAProcedure(given), file, choices, outputs, reading, size, tests=tests)


@app.command(sort_key=15, **examples("coinertia river.csv --group water=ph..oxygen --group fish=trout..eel"))
def coinertia(
    file: File,
    /,
    *,
    group: Annotated[list[str], Parameter(alias="--groups", group=ANALYSIS)],
    unscaled_groups: Repeated = None,
    scale: Scaled = True,
    tests: Permutations = Permutations(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Co-inertia analysis: what two groups of columns have in common, with a permutation test.

    Parameters
    ----------
    group
        Each of the two groups, as NAME=A,B,C or NAME=FIRST..LAST.
    unscaled_groups
        Groups whose columns share a unit, and are not standardised.
    """
    from factoscope.workflow.procedures.mfa_procedure import CoInertiaProcedure

    given = parameters(choices, missing=choices.missing)
    procedure = CoInertiaProcedure(given, group, (), unscaled_groups or (), scale)
    run(procedure, file, choices, outputs, reading, size, tests=tests)


@app.command(
    sort_key=16, **examples("pcoa sites.csv --distance braycurtis --by soil", "pcoa road_distances.csv")
)
def pcoa(
    file: File,
    /,
    *,
    distance: Text = None,
    correction: Annotated[DistanceCorrection | None, Parameter(group=ANALYSIS)] = None,
    by: Text = None,
    save_rows: Annotated[Switch, Parameter(group=ANALYSIS)] = False,
    tests: Permutations = Permutations(),
    choices: Choices = Choices(),
    outputs: Outputs = Outputs(),
    reading: Reading = Reading(),
    size: Scale = Scale(),
) -> None:
    """Principal coordinates analysis of the distances between rows, or of a matrix of distances.

    Parameters
    ----------
    distance
        euclidean (the default), braycurtis, jaccard, gower, or another that SciPy knows.
    correction
        Add the constant that leaves no negative eigenvalue.
    by
        A column of groups to compare by PERMANOVA.
    save_rows
        Let --save write the rows too, which factoscope project needs.
    """
    from factoscope.workflow.procedures.pcoa_procedure import PCoAProcedure

    given = parameters(
        choices, distance=distance, correction=correction, missing=choices.missing, save_rows=save_rows
    )
    run(
        PCoAProcedure(given, by),
        file,
        choices,
        outputs,
        reading,
        size,
        supplementary=[by] if by else (),
        tests=tests,
    )
