"""`factoscope exact law` and `factoscope exact pca`: worked solutions, in fractions."""

import json as json_module
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import App, Parameter

from factoscope.cli.app import app, tell_notes
from factoscope.cli.options import Language
from factoscope.cli.reading import Reading
from factoscope.errors import DataError
from factoscope.messages import translate

if TYPE_CHECKING:
    import pandas as pd

Format = Literal["text", "markdown", "latex"]
Typed = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]

_FOR_THE_READER = {"sheet", "separator", "encoding", "skip_rows", "decimal"}
_FOR_THE_LAYOUT = {"header", "label", "columns", "exclude", "thousands", "keep_totals"}

exact = App(name="exact", help="Work a small table in fractions, step by step.")
app.command(exact)


@exact.command
def law(
    file: Path,
    /,
    *,
    counts: bool = False,
    solve_for: str | None = None,
    probability: Typed = None,
    expectation: Typed = None,
    law_of: Typed = None,
    language: Language = "en",
    format: Format = "text",
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Marginal and conditional laws, moments and independence, from the table of a joint law.

    Parameters
    ----------
    file
        A row for each value of X and a column for each value of Y, with cells such as 1/16, 0.25 or p/2.
    counts
        The cells are counts, to be divided by their total.
    solve_for
        The symbol to choose so that the probabilities sum to 1.
    probability
        Also give the probability of this event, such as "X + Y <= 4". Repeat for more.
    expectation
        Also give the expectation of this function, such as "X*Y".
    law_of
        Also give the law of this function, such as "max(X, Y)".
    language
        The language of the solution.
    format
        How to write the solution.
    json
        Print one JSON object instead.
    """
    from factoscope.exact import JointLaw, Steps
    from factoscope.exact import cell_layout as layout
    from factoscope.exact import json_records as records

    if counts and solve_for:
        raise DataError("Counts have no constant to solve for. Give --counts or --solve-for, not both.")
    guess = partial(layout.law_layout, counts=counts, constant=solve_for)
    table, notes = _read(file, guess, (reading or Reading()).options(), sides=2)
    joint = JointLaw.from_counts(table) if counts else JointLaw(table, solve_for=solve_for)
    asked = {
        "probability_of": {text: joint.probability(text) for text in probability or []},
        "expectation_of": {text: joint.expectation(text) for text in expectation or []},
        "law_of": {text: joint.law_of(text) for text in law_of or []},
    }
    if json:
        _print_json(records.law_record(joint, asked), notes, language)
    else:
        steps = joint.steps()
        texts = [*(probability or []), *(f"E({text})" for text in expectation or [])]
        texts += [f"law of {text}" for text in law_of or []]
        working = [block for text in texts for block in joint.ask(text).working]
        print(Steps(steps.heading, [*steps.blocks, *working], language, format))
    tell_notes(notes, language)


@exact.command
def pca(
    file: Path,
    /,
    *,
    weights: Annotated[str | None, Parameter(alias="--weight", allow_leading_hyphen=True)] = None,
    metric: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    scale: Annotated[bool, Parameter(negative="--no-scale")] = False,
    language: Language = "en",
    format: Format = "text",
    json: bool = False,
    reading: Reading | None = None,
) -> None:
    """Every step of a PCA, in fractions and radicals.

    Parameters
    ----------
    file
        A row for each individual, with cells such as 3, 0.25 or 8/5.
    weights
        The column of the rows' weights, or the weights themselves: "1/4 1/4 1/2".
    metric
        A file, a diagonal ("1 4 1") or the rows of a matrix ("2 1; 1 2").
    scale
        Divide each column by its standard deviation.
    language
        The language of the solution.
    format
        How to write the solution.
    json
        Print one JSON object instead.
    """
    from factoscope import exact as analysis
    from factoscope.exact import cell_layout as layout
    from factoscope.exact import json_records as records
    from factoscope.tables.files.names import match_columns

    options = (reading or Reading()).options(
        also=[weights] if weights and len(_entries(weights)) == 1 else []
    )
    table, notes = _read(file, layout.data_layout, options)
    shares = _entries(weights) if weights else None
    if weights and shares and (len(shares) == 1 or weights in table.columns):
        shares = list(table.pop(match_columns(weights, table.columns)[0]))
    result = analysis.pca(table, shares, _metric(metric) if metric else None, scale)
    notes += result.notes
    if json:
        _print_json(records.pca_record(result), notes, language)
    else:
        print(result.steps(language, format))
    tell_notes(notes, language)


def _read(
    file: Path, guess: Callable[..., tuple[bool, bool]], options: dict[str, Any], sides: int = 1
) -> tuple["pd.DataFrame", list[str]]:
    """The table's cells under their labels, with no totals along one side or both."""
    from factoscope.exact import cell_layout as layout
    from factoscope.tables.files import read_cells

    if unused := options.keys() - _FOR_THE_READER - _FOR_THE_LAYOUT:
        raise DataError(f"--{min(unused).replace('_', '-')} does not apply to exact tables. Leave it out.")
    cells = read_cells(file, **{name: options[name] for name in options.keys() & _FOR_THE_READER})
    table = layout.arranged(cells, guess, options)
    notes: list[str] = []
    if not options.get("keep_totals"):
        table, notes = layout.without_totals(table)
        if sides == 2:
            turned, more = layout.without_totals(table.T)
            table, notes = turned.T, list(dict.fromkeys(notes + more))
    return table, notes


def _entries(text: str) -> list[str]:
    """Commas part the entries only where nothing else does: elsewhere they are decimal."""
    spaced = text.replace(";", " ").replace(", ", " ").split()
    return spaced if len(spaced) > 1 else text.split(",")


def _metric(text: str) -> Any:
    from factoscope.exact import cell_layout as layout

    if text[-1].isalpha():
        return _read(Path(text), layout.data_layout, {})[0]
    rows = [row for row in text.split(";") if row.strip()]
    matrix = [_entries(row.strip()) for row in rows]
    return matrix if all(len(row) == len(rows) for row in matrix) else _entries(text)


def _print_json(record: dict[str, Any], notes: Sequence[str], language: str) -> None:
    print(json_module.dumps(record | {"notes": [translate(note, language) for note in notes]}))
