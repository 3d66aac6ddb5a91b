"""Principal coordinates analysis."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Label, Plain, Rows, TableLike, Weights
from factoscope.choices import DistanceCorrection, Missing
from factoscope.core.points import Points
from factoscope.core.principal_coordinates import (
    Embedding,
    corrected,
    correcting_constant,
    embed,
    most_negative,
)
from factoscope.core.retention_rules import Scree, broken_stick
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, DataWarning, require_choice, warn
from factoscope.messages import say
from factoscope.methods.distance_table import DistanceTable, distance_name
from factoscope.methods.pca import PCA
from factoscope.model.account import Finding, ResultTable, Section
from factoscope.model.axes import Axes
from factoscope.model.axis_count import wanted_axes
from factoscope.model.chance import Chance, Recommendation
from factoscope.model.clouds import Cloud, CorrelatedColumns, PlacedCategories, Role
from factoscope.model.estimator import Inputs, NoRowsError
from factoscope.model.new_rows import layout_for
from factoscope.model.ordination import Ordination
from factoscope.model.standard_sections import standard_sections
from factoscope.model.state import OnDemand, Record, State
from factoscope.model.stored_forms import LAYOUT, ROW_COUNT
from factoscope.model.triplet_results import FittedRows
from factoscope.preprocessing.constant_columns import require_rows
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout


@dataclass(frozen=True)
class Coordinates:
    """Each of `links` is a PCA of the rows' coordinates, in which some of the user's columns are
    supplementary."""

    declared: Layout
    eigenvalues: Floats
    n_axes: int
    total: float
    constant: float
    rows: RowCount
    links: Mapping[str, PCA]
    notes: tuple[str, ...]
    negatives: OnDemand[Floats] = OnDemand()  # noqa: RUF009
    table: DistanceTable | None = None  # with the embedding, what places new rows
    embedding: Embedding | None = None


class PCoA(Ordination):
    """A map on which the rows keep their distances as well as can be (classical multidimensional scaling).

    Parameters
    ----------
    distance : "euclidean", "braycurtis", "jaccard" (on presence), "gower" (numbers and categories), another
        that SciPy's `pdist` knows by name, or "precomputed" if the table is the matrix of distances.
    correction : "lingoes" or "cailliez" adds the constant that leaves no negative eigenvalue.
    save_rows : whether `save` writes the fitted rows too, without which a loaded model places no new ones.
    The others are as in `PCA`.

    Examples
    --------
    >>> import factoscope as fs
    >>> meadows = fs.read_table("examples/dune.csv").iloc[:, :30]
    >>> fs.PCoA(distance="braycurtis").fit(meadows).eigenvalues_["percent"].head(2).round(1).tolist()
    [39.9, 23.8]
    """

    title = say("Principal coordinates analysis")
    state_form = Record(
        Coordinates,
        "eigenvalues n_axes total constant links notes negatives",
        declared=LAYOUT,
        rows=ROW_COUNT,
        table=Record(DistanceTable, "distance missing values kept notes", layout=LAYOUT),
        embedding=Record(Embedding, "shares means projector"),
    )

    def __init__(
        self,
        n_components: Components = 5,
        distance: str = "euclidean",
        correction: DistanceCorrection | None = None,
        *,
        supplementary: ColumnList = None,
        categorical: ColumnList = None,
        missing: Missing = "impute",
        save_rows: bool = False,
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.distance = distance
        self.correction = correction
        self.supplementary = supplementary
        self.categorical = categorical
        self.missing = missing
        self.save_rows = save_rows
        self.weight_kind = weight_kind

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Analyse the distances between the rows of `X`, or `X` itself if they are precomputed."""
        require_choice("correction", self.correction, (None, "lingoes", "cailliez"))
        data = self._open(X, sample_weight)
        table = DistanceTable.of(data, self.distance, self.missing, self.supplementary, self.categorical)
        frame, squares, layout = data.head, table.squares(), table.layout
        weights = None if frame.weights is None else frame.weights[table.kept]
        counted = RowCount.of(len(squares), weights, frame.repeats)
        require_rows(counted.count, len(squares))
        shares = (np.ones(len(squares)) if weights is None else weights) / counted.weight
        constant = correcting_constant(squares, self.correction) if self.correction else 0.0
        squares = corrected(squares, self.correction, constant)
        if not (total := float(shares @ squares @ shares / 2)):
            raise DataError(say("All the rows are at the same place, so that there is nothing to map."))
        wanted = wanted_axes(self.n_components, partial(_blank_scree, layout, counted, total))
        embedding, values, negatives = embed(squares, shares, wanted)
        points = replace(embedding.place(squares), masses=shares)
        columns = {"": (layout.numeric, layout.categorical)} if self.distance != "precomputed" else {}
        columns["supplementary_"] = (layout.extra_numeric, layout.extra_categorical)
        links = {
            prefix: _links(frame, table, points, *own)
            for prefix, own in columns.items()
            if sum(map(len, own))
        }
        self._forget()
        self._fitted = Coordinates(
            layout,
            values,
            points.coordinates.shape[1],
            total,
            constant,
            counted,
            links,
            table.notes,
            np.empty(0)
            if self.correction or self.distance == "euclidean"
            else partial(_negatives, table, shares, negatives),
            table,
            embedding,
        )
        self._rows = FittedRows(frame.labels[table.kept], points)
        warn(table.notes)
        return self

    def transform(self, X: TableLike) -> Rows:
        """The rows' coordinates, by Gower's formula.

        If precomputed, `X` holds their distances to the fitted.
        """
        return self.coordinates(X)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        """`fit`, then `transform`, without measuring the distances again."""
        return _spread(self.fit(X, y, sample_weight)._rows.points.coordinates, self._fitted.table.kept)

    def coordinates(self, rows: TableLike) -> Floats:
        return np.concatenate([_spread(points.coordinates, kept) for points, kept, _ in self._placed(rows)])

    def project(self, rows: TableLike) -> Cloud:
        """Place new rows on the axes, as supplementary ones."""
        blocks, _, (first, *others) = zip(*self._placed(rows), strict=True)
        parts = zip(*((each.coordinates, each.squared_distances) for each in blocks), strict=True)
        points = Points(*map(np.concatenate, parts))
        return Cloud(first.append(others), points, self.kept_axes(), Role(say("The rows"), True, side="rows"))

    @cached_property
    def eigenvalues_(self) -> pd.DataFrame:  # type: ignore[override]
        """The positive ones. `percent` is of the total inertia, in which any negative ones count too."""
        return self.kept_axes().eigenvalue_table(self._fitted.eigenvalues)

    @property
    def negative_eigenvalues_(self) -> Floats:
        """The most negative first. Past 1,000 rows, only that one."""
        return self._fitted.negatives.copy()

    @property
    def correction_constant_(self) -> float:
        """What the correction added: to each squared distance (Lingoes), or to each distance (Cailliez)."""
        return float(self._fitted.constant)

    @cached_property
    def rows_(self) -> Cloud:
        """The fitted rows."""
        rows = self._require_rows()
        return Cloud(rows.labels, rows.points, self.kept_axes(), Role(say("The rows"), side="rows"))

    @property
    def columns_(self) -> Cloud:
        """The active numeric columns, at their `correlations` with the axes."""
        if "columns" not in self.clouds():
            raise AttributeError("These distances do not come from numeric columns.")
        return self.clouds()["columns"]

    @property
    def n_components_(self) -> int:
        return int(self._fitted.n_axes)

    @property
    def total_inertia_(self) -> float:
        """The sum of all the eigenvalues: half the mean squared distance."""
        return float(self._fitted.total)

    @property
    def n_rows_(self) -> int:
        return int(self._fitted.rows.count)

    @property
    def n_obs_(self) -> float:
        return float(self._fitted.rows.size)

    @property
    def weight_kind_(self) -> WeightKind | None:
        return self._fitted.rows.kind

    @property
    def active_columns_(self) -> list[Label]:
        layout = self._fitted.declared
        return layout.names(np.sort(np.append(layout.numeric, layout.categorical)))

    @property
    def column_types_(self) -> pd.Series:
        return self._fitted.declared.types()

    def inputs(self) -> Inputs:
        return replace(super().inputs(), pairwise=self.distance == "precomputed")

    def row_count(self) -> RowCount:
        return self._fitted.rows

    def row_weights(self) -> Floats | None:
        is_even = self._rows is None or (not self.weight_kind_ and self.n_rows_ == len(self._rows.labels))
        return None if is_even else (self._rows.points.masses * self._fitted.rows.weight).round(9)

    def overview(self) -> Iterator[str]:
        yield say(
            "The analysis covers {rows:,} rows, compared by {distance}.",
            rows=self.n_rows_,
            distance=distance_name(self.distance),
        )
        yield from super().overview()

    def method_sentences(self) -> Iterator[str]:
        yield say("A principal coordinates analysis was carried out.")
        yield from self.overview()
        if self._fitted.constant:
            yield say(
                "Negative eigenvalues were removed by the correction of {author}, with the constant "
                "{value:.4g}.",
                author=str(self.correction).title(),
                value=self._fitted.constant,
            )

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        yield from standard_sections(self)
        yield Section(
            "dimensions",
            [
                ResultTable(
                    "negative_eigenvalues", lambda: pd.DataFrame({"eigenvalue": self.negative_eigenvalues_})
                )
            ],
        )

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        if len(negatives := self.negative_eigenvalues_):
            text = say(
                "The distances are not Euclidean: the most negative eigenvalue is {share:.1%} of the "
                "inertia in size. Axes smaller than that should not be read, and shares can add up to more "
                "than 100%.",
                share=-negatives[0] / self.total_inertia_,
            )
            yield Finding(text, "rates")

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {"negative_eigenvalues": self.negative_eigenvalues_.tolist()}

    def to_state(self) -> State:
        state = super().to_state()
        return state if self.save_rows else state | {"table": None, "embedding": None}

    def places_rows(self) -> bool:
        return self._fitted.table is not None

    def _axes(self) -> Axes:
        return Axes(self._fitted.eigenvalues[: self._fitted.n_axes], self._fitted.total)

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        if self._rows is not None:
            yield "rows", self.rows_
        axes, signs = self.kept_axes(), self.orientation_.signs(self.n_components_)
        for prefix, link in self._fitted.links.items():
            link = link.reoriented(signs[: link.n_components_], ())
            numbers, levels = link.supplementary_columns_, link.supplementary_categories_
            titles = (
                (say("Supplementary columns"), say("Supplementary categories"))
                if prefix
                else (say("Columns"), say("Categories"))
            )
            roles = [
                replace(cloud.role, title=title, supplementary=bool(prefix))
                for cloud, title in zip((numbers, levels), titles, strict=True)
            ]
            points = Points(numbers.points.correlations(), np.ones(len(numbers)))
            yield f"{prefix}columns", CorrelatedColumns(numbers.index, points, axes, roles[0])
            yield (
                f"{prefix}categories",
                PlacedCategories(levels.index, levels.points, axes, roles[1], levels.levels, True),
            )

    def _chance(self) -> Chance:
        state = self._fitted
        scree = replace(_blank_scree(state.declared, state.rows, state.total), values=state.eigenvalues)
        count = broken_stick(replace(scree, values=scree.values[: scree.rank]))
        count = len(scree.values[: scree.rank]) if count is None else count
        count = min(count, int((state.eigenvalues > -state.negatives.min(initial=0)).sum()))
        reason = say(
            "Axes that are longer than the pieces of the inertia broken at random: {count}.", count=count
        )
        method = say("The number of dimensions was assessed by the broken-stick rule.")
        return Chance(scree, Recommendation(count, reason, method), dict)

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        state, rows = self._fitted, self._rows
        if state.embedding is not None:
            state = replace(
                state, embedding=replace(state.embedding, projector=state.embedding.projector * signs)
            )
        if rows is not None:
            rows = replace(rows, points=replace(rows.points, coordinates=rows.points.coordinates * signs))
        return self._holding(state, rows)

    def _placed(self, rows: TableLike) -> Iterator[tuple[Points, np.ndarray, pd.Index]]:
        state = self._fitted
        if state.table is None:
            raise NoRowsError(
                say(
                    "A PCoA places new rows by their distances to the fitted ones, which this model file "
                    "does not hold. Fit it again with save_rows=True (--save-rows), and save that."
                )
            )
        for frame in self.frames(rows):
            values, kept, notes = state.table.read(
                frame, layout_for(frame, state.declared, state.declared, "PCoA")
            )
            warn(notes)
            parts = np.array_split(values, 1 + len(values) * len(state.table.values) // 20_000_000)
            placed = [
                state.embedding.place(corrected(state.table.squares(each), self.correction, state.constant))
                for each in parts
            ]
            both = zip(*((each.coordinates, each.squared_distances) for each in placed), strict=True)
            yield Points(*map(np.concatenate, both)), kept, frame.labels[kept]


def _blank_scree(layout: Layout, rows: RowCount, total: float) -> Scree:
    rank = max(min(layout.dimension, rows.count - 1), 1)
    return Scree(np.empty(0), total, rank, rank)


def _negatives(table: DistanceTable, shares: Floats, known: Floats | None) -> Floats:
    return most_negative(table.squares(), shares, 1e-5) if known is None else known


def _spread(values: Floats, kept: np.ndarray) -> Floats:
    """With NaN for the rows that have no place."""
    out = np.full((len(kept), values.shape[1]), np.nan)
    out[kept] = values
    return out


def _links(frame: Frame, table: DistanceTable, points: Points, numbers: Integers, levels: Integers) -> PCA:
    own = pd.DataFrame(frame.numbers(numbers).to_array(), columns=frame.names[numbers])
    for column in levels.tolist():
        own[frame.names[column]] = frame.series(column).array
    axes = pd.DataFrame(points.coordinates).add_prefix("\0")
    both = pd.concat([axes, own[table.kept].reset_index(drop=True)], axis=1)
    model = PCA(
        None,
        scale=False,
        supplementary=own.columns,
        categorical=frame.names[levels],
        weight_kind="counts" if frame.repeats else "sampling",
    )
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        model.fit(both, sample_weight=None if frame.weights is None else frame.weights[table.kept])
    return model._holding(model._fitted)
