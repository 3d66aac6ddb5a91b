"""`factoscope exact …`: worked solutions, in fractions."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Group, Parameter

from factoscope.choices import Language
from factoscope.cli.app import app, tell_notes
from factoscope.cli.reading import Reading
from factoscope.errors import DataError, DataWarning
from factoscope.messages import say, translate
from factoscope.output import refuse_overwriting

if TYPE_CHECKING:
    from factoscope.exact import Draws, Steps

Text = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
Texts = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]
Table = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help='A file, or the table itself: "1 2; 3 4" or "A(1, 2), B(3, 4)", with cells such as 0.25 or 8/5.',
    ),
]
Weights = Annotated[
    str | None,
    Parameter(
        alias="--weight",
        allow_leading_hyphen=True,
        help='The column of the weights of the rows, or the weights themselves: "1/4 1/4 1/2".',
    ),
]

exact = App(name="exact", help="Work a course's exercise in fractions, step by step.")
app.command(exact)


@Parameter(name="*", group=Group("The solution", sort_key=5))
@dataclass(frozen=True, kw_only=True)
class Writing:
    language: Language = "en"
    """The language of the solution."""
    format: Literal["text", "markdown", "latex", "document"] = "text"
    """How to print the solution. 'latex' is a fragment, and 'document' a whole LaTeX document."""
    report: Path | None = None
    """Also write the solution, with its figures, to a .docx, .tex, .md or .txt file."""
    figures: Path | None = None
    """Write the figures in this folder."""
    figure_format: Literal["png", "svg", "pdf"] = "png"
    """The format of the figures."""
    json: bool = False
    """Print one JSON object instead."""

    def write(
        self,
        solve: Callable[..., "Steps"],
        record: Callable[[], dict[str, object]],
        notes: Sequence[str],
        *sources: str | None,
    ) -> None:
        from factoscope.exact.time_limit import time_limit
        from factoscope.exact.typed_tables import is_file

        inputs = [Path(source).expanduser() for source in sources if source and is_file(source)]
        if self.report or self.figures or not self.json:
            text = steps = solve(self.language, self.format)
        if self.json:
            with time_limit():
                printed = json.dumps(record() | {"notes": [translate(note, self.language) for note in notes]})
        if self.report:
            refuse_overwriting(self.report, inputs)
            steps.save(self.report)
        if self.figures:
            from factoscope.export.images import write_figures

            if not (figures := steps.figures()):
                raise DataError(say("This solution has no figure. Leave --figures out."))
            write_figures(figures, self.figures, self.figure_format, inputs)
        print(printed if self.json else text)
        tell_notes(notes, self.language)


WRITING, READING = Writing(), Reading()


@contextmanager
def _notes() -> Iterator[list[str]]:
    """What is noted meanwhile, once it is over."""
    notes: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as caught:
        yield notes
    notes += dict.fromkeys(each.message.note for each in caught if isinstance(each.message, DataWarning))


@exact.command
def law(
    file: Text = None,
    /,
    *,
    let: Texts = None,
    ask: Texts = None,
    names: str | None = None,
    symbols: str = "",
    set_: Annotated[Texts, Parameter(name="--set")] = None,
    counts: bool = False,
    observations: bool = False,
    solve_for: str | None = None,
    probability: Texts = None,
    expectation: Texts = None,
    law_of: Texts = None,
    writing: Writing = WRITING,
    reading: Reading = READING,
) -> None:
    """The law of one, two or more variables, from a table or from sentences, and questions on it.

    Parameters
    ----------
    file
        A file or a typed table: a row for each value of X and a column for each value of Y, with cells such
        as 1/16, 0.25 or p/2; or the values of one variable, and then their probabilities.
    let
        A sentence of the exercise: "X ~ B(n, p)", "Y | X = k ~ U(1, k)", "P(X = k) = a/2^k for k >= 1"
        or "S = X + Y". Repeat for more.
    ask
        Answer this rather than the usual questions: "P(X = 1 | Y = 3)", "Var(X + Y)", "law of X given
        Y = 2", "cdf of X". Repeat for more.
    names
        The names of the table's variables, as in U,V.
    symbols
        Letters that the questions use and that the law does not have, as the k of "P(X > k)".
    set_
        Give a symbol a value, as in n=6.
    counts
        The cells are counts, to be divided by their total.
    observations
        The table has two columns, and a row for each observation.
    solve_for
        The symbol to choose so that the probabilities sum to 1.
    probability
        Also give the probability of this event, such as "X + Y <= 4".
    expectation
        Also give the expectation of this function, such as "X*Y".
    law_of
        Also give the law of this function, such as "max(X, Y)".
    """
    from factoscope.exact import define, json_records, typed_tables

    if (counts or observations) and solve_for:
        raise DataError(say("Counts have no constant to solve for. Leave --solve-for out."))
    if not file and (counts or observations or names):
        raise DataError(
            say("--counts, --observations and --names describe a table. Give one, or leave them out.")
        )
    with _notes() as notes:
        if file:
            found = typed_tables.read_law(file, reading.options(), names, solve_for, counts, observations)
            found = found.define(*let, symbols=symbols) if let else found
        else:
            found = define(*let or [], solve_for=solve_for, symbols=symbols)
        found = found.subs(typed_tables.assignments(set_)) if set_ else found
        groups = {
            "probability_of": {text: found.ask(text, symbols, "P") for text in probability or []},
            "expectation_of": {text: found.ask(text, symbols, "E") for text in expectation or []},
            "law_of": {text: found.ask(f"law of {text}", symbols) for text in law_of or []},
            "answers": {text: found.ask(text, symbols) for text in ask or []},
        }
    answers = [answer for group in groups.values() for answer in group.values()]
    solve = partial(found.sheet, answers, in_full=not ask)
    writing.write(solve, partial(json_records.law_record, found, groups), notes, file)


@exact.command
def urn(
    *,
    white: str,
    black: str,
    added: Text = "0",
    ask: Texts = None,
    symbols: str = "",
    writing: Writing = WRITING,
) -> None:
    """Repeated draws from an urn. X1, X2, … are 1 for a white ball, and Z1, Z2, … count the white ones.

    Parameters
    ----------
    white
        The number of white balls, or a symbol.
    black
        The number of black balls, or a symbol.
    added
        How many more of its colour go back with each ball: 0 with replacement, -1 without, or a symbol.
    ask
        A question, such as "law of Z2", "P(X_{p+1} = 1 | Z_p = k)" or "E(Z_p)". Repeat for more.
    symbols
        Other letters that the questions use.
    """
    from factoscope.exact import Draws

    _answer(Draws.urn(white, black, added or 0), ask, symbols, writing)


@exact.command
def draws(
    *, chance: str, first: str | None = None, ask: Texts = None, symbols: str = "", writing: Writing = WRITING
) -> None:
    """Draws that depend on those before. X1, X2, … are 1 for a success, and Z1, Z2, … count the successes.

    Parameters
    ----------
    chance
        The chance of a success after n draws, in X_n, Z_n and n: "1/4 + X_n/2", or
        "P(X_{n+1} = 1 | Z_n = k) = (1 + k)/(2 + n)".
    first
        The chance of a success at the first draw, if the rule does not give it.
    ask
        A question, such as "law of Z3" or "P(X_n = 1)". Repeat for more.
    symbols
        Other letters that the questions use.
    """
    from factoscope.exact import Draws

    _answer(Draws(chance, first), ask, symbols, writing)


def _answer(chain: "Draws", questions: list[str] | None, symbols: str, writing: Writing) -> None:
    from factoscope.exact.json_records import draws_record

    answers = {text: chain.ask(text, symbols) for text in questions} if questions else chain.usual_answers()
    writing.write(partial(chain.sheet, answers.values()), partial(draws_record, answers), [])


@exact.command
def pca(
    file: Table,
    /,
    *,
    weights: Weights = None,
    metric: Text = None,
    scale: Annotated[bool, Parameter(negative="--no-scale")] = False,
    matrix: Literal["covariance", "correlation"] | None = None,
    ddof: Literal[0, 1] = 0,
    center: Text = None,
    supplementary_rows: Texts = None,
    rank: int | None = None,
    writing: Writing = WRITING,
    reading: Reading = READING,
) -> None:
    """Every step of a PCA, in fractions and radicals.

    Parameters
    ----------
    metric
        A file, a diagonal ("1 4 1") or the rows of a matrix ("2 1; 1 2").
    scale
        Divide each column by its standard deviation.
    matrix
        The table is this matrix, or one of its triangles, rather than a row for each individual.
    ddof
        1 divides variances by n - 1 rather than by n.
    center
        With --matrix, the means of the variables.
    supplementary_rows
        Rows that are placed but shape nothing: by label, by number from 1, or typed as "S(1, 2)".
    rank
        The number of axes from which to rebuild the table.
    """
    from factoscope import exact as analysis
    from factoscope.exact import json_records, typed_tables

    with _notes() as notes:
        table, shares = typed_tables.read_data(file, reading.options, weights, matrix)
        table, shares, extra = typed_tables.set_apart(table, shares, supplementary_rows or [], not matrix)
        result = analysis.pca(
            None if matrix else table,
            shares,
            typed_tables.read_metric(metric) if metric else None,
            scale,
            covariance=table if matrix == "covariance" else None,
            correlation=table if matrix == "correlation" else None,
            ddof=ddof,
            center=typed_tables.entries(center.strip("() ")) if center else None,
            supplementary_rows=extra,
            rank=rank,
        )
    writing.write(result.steps, partial(json_records.pca_record, result), notes, file, metric)


@exact.command
def ca(file: Table, /, *, writing: Writing = WRITING, reading: Reading = READING) -> None:
    """Every step of a correspondence analysis, from a table of counts."""
    from factoscope import exact as analysis
    from factoscope.exact import json_records, typed_tables

    with _notes() as notes:
        result = analysis.ca(typed_tables.read_counts(file, reading.options()))
    writing.write(result.steps, partial(json_records.ca_record, result), notes, file)


@exact.command
def hierarchy(
    file: Table,
    /,
    *,
    linkage: Literal["single", "complete", "average", "ward"] = "ward",
    matrix: Literal["distance"] | None = None,
    distance: Literal["euclidean", "squared", "manhattan", "chebyshev"] = "euclidean",
    weights: Weights = None,
    writing: Writing = WRITING,
    reading: Reading = READING,
) -> None:
    """A hierarchical classification, with the table of distances after each merge.

    Parameters
    ----------
    linkage
        How the distance between two classes is measured.
    matrix
        The table holds distances, or one triangle of them, rather than points.
    distance
        How the distance between two points is measured.
    """
    from factoscope import exact as analysis
    from factoscope.exact import json_records, typed_tables

    with _notes() as notes:
        table, shares = typed_tables.read_data(file, reading.options, weights, matrix)
        if not matrix:
            typed_tables.refuse_distances(table)
        points, distances = (None, table) if matrix else (table, None)
        result = analysis.hierarchy(points, distances, linkage, distance=distance, weights=shares)
    writing.write(result.steps, partial(json_records.hierarchy_record, result), notes, file)


@exact.command
def kmeans(
    file: Table,
    /,
    *,
    centers: Annotated[str, Parameter(alias="--centres", allow_leading_hyphen=True)],
    writing: Writing = WRITING,
    reading: Reading = READING,
) -> None:
    """k-means, with each assignment, each centre, and the inertia within and between classes.

    Parameters
    ----------
    centers
        The first centres: the labels of points ("A D"), coordinates ("1 1; 5 4") or a file.
    """
    from factoscope import exact as analysis
    from factoscope.exact import json_records, typed_tables

    with _notes() as notes:
        table, _ = typed_tables.read_data(file, reading.options)
        result = analysis.kmeans(table, typed_tables.read_centres(centers, table))
    writing.write(result.steps, partial(json_records.kmeans_record, result), notes, file, centers)
