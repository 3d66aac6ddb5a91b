"""The flags that several commands share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from factoscope.choices import Language, Linkage, Missing, MissingCategories

Names = Annotated[list[str], Parameter(show_default=False)]
Switch = Annotated[bool, Parameter(show_default=False)]
File = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help=(
            "The table: CSV, Excel, ODS, Parquet, SPSS or Stata; a folder of parts; or - for standard input."
        ),
    ),
]

ANALYSIS = Group("Analysis", sort_key=1)


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class RowChoices:
    """What every analysis takes."""

    supplementary_rows: Names = field(default_factory=list)
    """Rows that are placed but shape nothing: by label, or else by number from 1, as in 3,15-18."""
    weight: str | None = None
    """The column that holds each row's weight."""
    weight_kind: Literal["auto", "counts", "sampling"] = "auto"
    """Whether the weights count repeated rows, as in a frequency table, or are sampling weights."""
    missing: Missing = "impute"
    """What to do about missing values. Factor analysis takes them pairwise rather than imputing them."""
    matrix: Literal["auto", "correlation", "covariance", "distance", "none"] = "auto"
    """What kind of matrix the file is, or none if a square table holds rows of observations."""
    clusters: str | None = None
    """Cluster the rows on the axes: 'auto', or a number of clusters."""
    linkage: Linkage = "ward"
    """How the tree of the clusters is built."""
    flip: Names = field(default_factory=list)
    """Axes or factors to reverse, numbered from 1, as in 1,3."""
    axis_names: Names = field(default_factory=list)
    """Names for the first axes or factors, as in size,shape."""


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Choices(RowChoices):
    """What the analyses with axes take too."""

    components: Annotated[str | None, Parameter(alias="--factors")] = None
    """How many to keep: a number, a share such as 80%, 'all', 'auto', or a rule such as kaiser."""
    supplementary: Names = field(default_factory=list)
    """Columns to place on the axes without letting them shape the axes."""


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class LevelChoices:
    """How to treat the levels of categorical columns."""

    missing_categories: MissingCategories = "passive"
    """A missing answer is a level that shapes no axis, a level like any other, or is imputed."""
    pool_rare: Annotated[float, Parameter(show_default=False)] = 0.0
    """Pool the levels held by less than this share of the rows, or by fewer than this count."""


@Parameter(name="*", group=ANALYSIS)
@dataclass(frozen=True, kw_only=True)
class Permutations:
    """The permutation test that comes with an analysis."""

    permutations: int | None = None
    """How many to test with, or 0 for no test. By default 999, unless the table is very large."""
    strata: str | None = None
    """A column within whose levels alone the rows are permuted."""


@Parameter(name="*", group=Group("Output", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class Outputs:
    """What to print and write."""

    report: Path | None = None
    """Write a report: an HTML page that needs no network, or a Word file if it ends in .docx."""
    tables: Path | None = None
    """Write the tables: as CSV files in this folder, or in this .xlsx, .tex or .md file."""
    figures: Path | None = None
    """Write the figures in this folder."""
    figure_format: Literal["png", "svg", "pdf"] = "png"
    """The format of the figures."""
    save: Path | None = None
    """Save the model, for factoscope project."""
    json: Switch = False
    """Print one JSON object instead of the summary."""
    language: Language = "en"
    """The language of the messages, the tables, the figures and the report."""


@Parameter(name="*", group=Group("Large tables", sort_key=10))
@dataclass(frozen=True, kw_only=True)
class Scale:
    """Where the rows are held."""

    stream: Annotated[bool | None, Parameter(negative="--no-stream")] = None
    """Read block by block. By default, files of more than 1 GB are."""
    scheduler: str | None = None
    """The address of a Dask scheduler whose workers can read the files."""
