"""A table whose rows are compared by a distance, or which holds the distances themselves."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList
from factoscope.choices import Missing
from factoscope.core.distances import kernel_for, squared_distances
from factoscope.core.types import Flags, Floats
from factoscope.errors import DataError, DataWarning, require_choice
from factoscope.messages import say
from factoscope.methods.imputer import Imputer
from factoscope.preprocessing.constant_columns import require_rows
from factoscope.preprocessing.roles import Accepts, assign_roles
from factoscope.preprocessing.transforms import cell_name
from factoscope.tables.frames import Frame
from factoscope.tables.layout import MISSING, Layout
from factoscope.tables.sources import Input, row_name

MOST_ROWS = 15_000  # 1.8 GB of distances

_NAMES = {
    "euclidean": say("Euclidean distances"),
    "braycurtis": say("Bray–Curtis dissimilarities"),
    "jaccard": say("Jaccard's distances on presence"),
    "gower": say("Gower's distances"),
    "precomputed": say("the distances that were given"),
}


@dataclass(frozen=True)
class DistanceTable:
    """`values` holds the numbers and then the codes of the rows that were `kept`, or else their distances."""

    distance: str
    missing: Missing
    layout: Layout
    values: Floats
    kept: Flags
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, data: Input, distance: str, missing: Missing, supplementary: ColumnList, categorical: ColumnList
    ) -> Self:
        require_choice("missing", missing, ("impute", "error", "drop"))
        if not data.in_memory or (frame := data.head).n_rows > MOST_ROWS:
            raise DataError(
                say(
                    "Distances between all pairs take {most_rows:,} rows at most, in memory. Fit a sample "
                    "and place the other rows with transform, or use PCA with preprocess='hellinger'.",
                    most_rows=MOST_ROWS,
                )
            )
        accepts: Accepts = "both" if distance == "gower" else "numbers"
        layout = assign_roles(
            data, accepts, supplementary=supplementary, categorical=categorical, strict=True
        )
        require_rows(frame.n_rows, frame.n_rows)
        if distance == "precomputed":
            return cls(distance, missing, *_given_matrix(frame, layout), np.ones(frame.n_rows, bool))
        layout = replace(layout, levels=layout.without_extras.encode(frame).levels)
        table = cls(distance, missing, layout, np.empty(0), np.empty(0, bool))
        values, kept, notes = table.read(frame, layout.without_extras)
        require_rows(len(values), len(values))
        return replace(table, values=values, kept=kept, notes=tuple(notes))

    def read(self, frame: Frame, layout: Layout) -> tuple[Floats, Flags, list[str]]:
        """The rows that can be compared, which of the frame's those are, and notes."""
        part, names = layout.encode(frame), layout.columns[np.append(layout.numeric, layout.categorical)]
        codes = [
            np.where([level == MISSING for level in levels], np.nan, layout.targets(at, levels))[own]
            for at, (levels, own) in enumerate(zip(part.levels, part.table.indicators.codes, strict=True))
        ]
        values, notes = np.column_stack([part.table.numbers.to_array(), *codes]), list[str]()
        gaps, labels = np.isnan(values), frame.labels
        if np.isinf(values).any():
            raise DataError(
                say("{cell} is infinite (inf). Correct it.", cell=cell_name(np.isinf(values), labels, names))
            )
        if gaps.any() and (self.missing == "error" or self.distance == "precomputed"):
            raise DataError(say("{cell} is missing (NaN). Fill it in.", cell=cell_name(gaps, labels, names)))
        kept = ~(gaps.any(axis=1) if self.missing == "drop" else gaps.all(axis=1))
        if not kept.all():
            notes.append(
                say(
                    "Rows with missing values were dropped: {count:,} of {total:,}.",
                    count=int((~kept).sum()),
                    total=len(kept),
                )
            )
            values, gaps, labels = values[kept], gaps[kept], labels[kept]
        if self.distance in ("braycurtis", "jaccard", "precomputed"):
            _require_amounts(values, labels, names, self.distance)
        if gaps.any() and self.distance != "gower":
            if (empty := gaps.all(axis=0)).any() and not self.values.size:
                raise DataError(
                    say("Column {name!r} is empty. Leave it out.", name=names[int(empty.argmax())])
                )
            with warnings.catch_warnings(action="ignore", category=DataWarning):
                values = Imputer().fit(self.values if self.values.size else values).transform(values)
            notes.append(
                say("Missing values were imputed by iterative PCA: {count:,}.", count=int(gaps.sum()))
            )
        return values, kept, notes

    def squares(self, rows: Floats | None = None) -> Floats:
        """The squared distances among the table's own rows, or from these to them."""
        if self.distance == "precomputed":
            return (self.values if rows is None else rows) ** 2
        is_level = np.arange(self.values.shape[1]) >= len(self.layout.numeric)
        try:
            kernel = kernel_for(self.distance, self.values, is_level)
            squares = squared_distances(kernel, *([self.values] if rows is None else [rows, self.values]))
        except (ValueError, TypeError):
            raise DataError(
                say(
                    "distance must be one of {names}, or another that SciPy's pdist knows by name, not "
                    "{distance!r}.",
                    names=", ".join(map(repr, _NAMES)),
                    distance=self.distance,
                )
            ) from None
        if not np.isfinite(squares.sum()):
            first, second = np.argwhere(~np.isfinite(squares))[0] + 1
            raise DataError(
                say(
                    "The {distance} distance between rows number {first} and {second} is undefined: they "
                    "share no column, or one is constant. Leave one out, or choose another distance.",
                    distance=self.distance,
                    first=first,
                    second=second,
                )
            )
        return squares


def distance_name(distance: str) -> str:
    return _NAMES.get(distance) or say("the distance {name}", name=distance)


def _require_amounts(values: Floats, labels: pd.Index, names: pd.Index, distance: str) -> None:
    if (negative := values < 0).any():
        cause = (
            say("a distance cannot be")
            if distance == "precomputed"
            else say("{distance} is for abundances", distance=distance)
        )
        raise DataError(
            say(
                "{cell} is negative, and {cause}. Correct it.",
                cell=cell_name(negative, labels, names),
                cause=cause,
            )
        )
    if distance != "precomputed" and (empty := ~(values > 0).any(axis=1)).any():
        raise DataError(
            say(
                "Row {row} is empty, so that its {distance} distance to the others means nothing. Leave it "
                "out.",
                row=row_name(labels, int(empty.argmax())),
                distance=distance,
            )
        )


def _given_matrix(frame: Frame, layout: Layout) -> tuple[Layout, Floats]:
    """Its columns are put in the order of its rows. One triangle is enough."""
    labels, names = frame.labels, layout.columns[layout.numeric]
    if len(names) != len(labels):
        raise DataError(
            say(
                "A distance matrix is square, and this has {count:,} rows and {count_2:,} columns of "
                "numbers. Name any others in `supplementary`.",
                count=len(labels),
                count_2=len(names),
            )
        )
    if labels.is_unique and (order := names.astype(str).get_indexer(labels.astype(str))).min() >= 0:
        layout, names = replace(layout, numeric=layout.numeric[order]), names[order]
    values = frame.numbers(layout.numeric).to_array()
    if not np.nan_to_num(np.triu(values, 1)).any() or not np.nan_to_num(np.tril(values, -1)).any():
        values = np.fmax(values, values.T) if not (values < 0).any() else values
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    _require_amounts(values, labels, names, "precomputed")
    if (gaps := ~np.isfinite(values)).any():
        raise DataError(say("{cell} is missing (NaN). Fill it in.", cell=cell_name(gaps, labels, names)))
    if (own := np.diag(values.diagonal() > 1e-8 * values.max())).any():
        raise DataError(
            say(
                "{cell} is a row's distance to itself, and is not 0. If these are similarities, give 1 − "
                "similarity.",
                cell=cell_name(own, labels, names),
            )
        )
    if (unequal := np.abs(values - values.T) > 1e-6 * values.max()).any():
        raise DataError(
            say(
                "{cell} differs from its mirror, and a distance matrix is symmetric. Correct it, or give "
                "the mean of the matrix and its transpose.",
                cell=cell_name(unequal, labels, names),
            )
        )
    return layout, (values + values.T) / 2
