"""Rows that stand out: far along the axes, far from them, or building one nearly alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri

from factoscope.aliases import TableLike
from factoscope.choices import Language
from factoscope.core.decomposition import Decomposition
from factoscope.core.numbers import ALL
from factoscope.core.points import Points
from factoscope.core.row_count import RowCount
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError, require_share
from factoscope.interpret.robust_bulk import Bulk, find_bulk, usual_limit
from factoscope.messages import say
from factoscope.model.fitted import Fitted
from factoscope.model.interface import Model, require_model
from factoscope.summary import Listing, Summary, weight_lines

_ROUNDING = 1e-12
_ROBUST_AXES = 20  # a group of far rows makes one of the first axes
_ALONE = 50.0  # percent of an axis
_FAR = 5.0  # times its own weight: among a handful of rows, one can hold half an axis and be ordinary


@dataclass(frozen=True, eq=False, repr=False)
class Outliers:
    """What `outliers` finds.

    Attributes
    ----------
    table : for every row, its `score_distance` and `orthogonal_distance`; its largest `contribution`, in
        percent, and the `axis` that gets it; and the flags `far_on_axes`, `far_from_axes`, `builds_axis`
        and `outlier`, which is any of the three. Then its `robust_distance` from the bulk of the rows, the
        `far_axis` on which it is farthest from that bulk, and its signed `deviation` there, in the bulk's
        standard deviations.
    score_cutoff, orthogonal_cutoff : the second is 0 where the kept axes span the whole space.
    confidence : the share of the rows of a normal cloud that would lie under each cut-off.
    robust_cutoff : infinite where no bulk was sought. The robust distance is then the score distance.
    bulk : by axis, the `center` and the standard `deviation` of the bulk.
    """

    table: pd.DataFrame
    score_cutoff: float
    orthogonal_cutoff: float
    confidence: float
    robust_cutoff: float
    bulk: pd.DataFrame
    _counted: RowCount | None

    @property
    def flagged(self) -> pd.DataFrame:
        """The outliers alone, the most extreme first."""
        return self.table.iloc[self.ranking()]

    def ranking(self) -> Integers:
        """Their positions in `table`."""
        rows = np.flatnonzero(self.table["outlier"].to_numpy())
        cutoffs = [self.score_cutoff, self.orthogonal_cutoff or np.inf, self.robust_cutoff]
        distances = (
            self.table[["score_distance", "orthogonal_distance", "robust_distance"]].iloc[rows].to_numpy()
        )
        return rows[np.argsort(-(distances / cutoffs).max(axis=1), kind="stable")]

    def listing(self) -> Listing | None:
        """Their distances, under worded headings."""
        titles = {
            "score_distance": say("along the axes"),
            "orthogonal_distance": say("away from them"),
            "robust_distance": say("from the bulk"),
            "far_axis": say("farthest on"),
            "contribution": say("largest contribution"),
            "axis": say("on axis"),
        }
        shown = self.flagged[list(titles)].set_axis(pd.Index(list(titles.values()), object), axis=1)
        return Listing(say("Distances"), shown, decimals=2, most_rows=15) if len(shown) else None

    def alone_on_axes(self) -> list[str]:
        """A sentence for each row that builds an axis by itself."""
        return [
            say(
                "Row {name} builds {share:.0%} of {axis} by itself: check it, or make it supplementary.",
                name=str(name),
                share=row["contribution"] / 100,
                axis=row["axis"],
            )
            for name, row in self.table[self.table["builds_axis"].to_numpy()].iterrows()
        ]

    def summary(self, language: Language = "en") -> Summary:
        """The cut-offs, and the rows that pass them."""
        flagged = self.flagged
        parts: list[str | Listing] = [
            say(
                "Rows that stand out: {count:,} of {total:,}. The cut-offs are {score:.3g} along the axes "
                "and {orthogonal:.3g} away from them; in a normal cloud, {rate:.1%} of the rows pass each.",
                count=len(flagged),
                total=len(self.table),
                score=self.score_cutoff,
                orthogonal=self.orthogonal_cutoff,
                rate=1 - self.confidence,
            )
        ]
        if self._counted:
            parts += weight_lines(self._counted.kind, self._counted.size)
        hidden = flagged["far_on_axes"] & (flagged["score_distance"] <= self.score_cutoff)
        if hidden.any():
            note = say(
                "Rows that are far only from the bulk of the others, past a robust distance of {cutoff:.3g}: "
                "{count:,}. Far rows stretch the axes, and so hide each other.",
                cutoff=self.robust_cutoff,
                count=int(hidden.sum()),
            )
            parts.append(note)
        parts += filter(None, [self.listing()])
        return Summary(say("Outliers"), [*parts, *self.alone_on_axes()], language)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()


def outliers(model: Model, data: TableLike | None = None, *, confidence: float = 0.999) -> Outliers:
    """Measure how far each fitted row, or each row of `data`, lies along the kept axes and away from them.

    The score distance is the Mahalanobis distance within the kept axes, and the orthogonal distance is the
    distance to their subspace. The cut-offs are those of a normal cloud with the same eigenvalues,
    raised where the bulk of the fitted rows spreads wider, as categories and sparse counts do. Since far
    rows together stretch an axis, a row is also far on the axes if it is far from the bulk of the fitted
    rows, which grows from the minimum covariance determinant.

    >>> import factoscope as fs
    >>> tracks = fs.read_table("examples/spotify.csv").loc[:, "danceability":"tempo"]
    >>> odd = tracks.iloc[[0]].assign(tempo=1220.0)  # a slip of the decimal point
    >>> fs.outliers(fs.PCA(2).fit(tracks), odd).table["far_from_axes"].tolist()
    [True]
    """
    analysis = require_model(model, "outliers").ordination()
    require_share("confidence", confidence)
    if (fitted := analysis.row_spread()) is None:
        raise DataError(
            say(
                "This {name} does not model how single rows spread. Use outliers on a PCA instead.",
                name=type(analysis).__name__,
            )
        )
    found = fitted.decomposition
    if not found.n_axes:
        raise DataError(say("This model has no axes, so no row can lie far along them."))
    cloud = analysis.fitted_rows() if data is None else analysis.project(data)
    points, counted = cloud.points, analysis.row_count()
    standard = points.coordinates / np.sqrt(found.kept)
    (score, residual), (axis, farthest) = _distances(points, found), _farthest_axis(standard)
    largest = farthest**2
    # A row counts as one observation, even if it stands for many; a new profile's weight is not known.
    masses = points.masses if data is None else 0.0 if counted is None else 1 / counted.nominal
    if counted is not None and counted.repeats:
        masses = np.minimum(masses, 1 / counted.nominal)
    contribution = 100 * np.minimum(masses * largest, 1)
    score_cutoff = float(np.sqrt(chdtri(found.n_axes, 1 - confidence)))
    cutoff, bulk = _orthogonal_cutoff(fitted, confidence), None
    if held := analysis.clouds().get("rows"):
        own = held.points
        rows = ALL if np.all(own.masses) else np.flatnonzero(own.masses)
        weights = analysis.row_weights()
        weights = None if weights is None else weights[rows]
        along, away = (score, residual) if data is None else _distances(own, found)
        score_cutoff = max(score_cutoff, usual_limit(along[rows], weights, confidence))
        cutoff = max(cutoff, usual_limit(away[rows], weights, confidence))
        if len(fitted.layout.numeric) and counted is not None:
            bulk = _bulk(fitted, own.coordinates[rows, :_ROBUST_AXES], weights, confidence)
    along_blank, away_blank = _reach_of_a_blank(fitted)
    score_cutoff, cutoff = float(np.hypot(score_cutoff, along_blank)), float(np.hypot(cutoff, away_blank))
    robust, center, spread = score, np.zeros(found.n_axes), np.ones(found.n_axes)
    if bulk:
        robust = np.sqrt(bulk.scatter.squared_distances(standard[:, :_ROBUST_AXES]))
        center[:_ROBUST_AXES] = bulk.scatter.center
        spread[:_ROBUST_AXES] = np.sqrt(bulk.scatter.covariance.diagonal())
    robust_cutoff, names = bulk.cutoff if bulk else np.inf, cloud.axes.names()
    standard -= center
    far_axis, deviation = _farthest_axis(np.divide(standard, spread, out=standard))
    flags = {
        "far_on_axes": (score > score_cutoff) | (robust > robust_cutoff),
        "far_from_axes": residual > cutoff,
        "builds_axis": (contribution >= _ALONE) & (largest > _FAR),
    }
    table = {
        "score_distance": score,
        "orthogonal_distance": residual,
        "contribution": contribution,
        "axis": pd.Categorical.from_codes(axis, names),
        **flags,
        "outlier": np.any(list(flags.values()), axis=0),
        "robust_distance": robust,
        "far_axis": pd.Categorical.from_codes(far_axis, names),
        "deviation": deviation,
    }
    return Outliers(
        pd.DataFrame(table, cloud.index, copy=False),
        score_cutoff,
        cutoff,
        confidence,
        robust_cutoff,
        pd.DataFrame({"center": center, "deviation": spread}, names).mul(np.sqrt(found.kept), axis=0),
        counted,
    )


def _bulk(fitted: Fitted, coordinates: Floats, weights: Floats | None, confidence: float) -> Bulk | None:
    """A level, or a column of two values, adds the variance of half its step: a minority is no outlier."""
    found, active = fitted.decomposition, fitted.layout.active
    units = np.sqrt(found.kept[:_ROBUST_AXES])
    above = fitted.moments.mean[active] % 1
    # Only a column of two successive whole numbers has this variance. Gaps blur it.
    tolerance = 1e-6 if fitted.completion is None else 0.15
    is_binary = np.isclose(fitted.moments.variance[active], above * (1 - above), tolerance, 0)
    halves = found.projector[is_binary | (active >= len(fitted.layout.numbers)), :_ROBUST_AXES] / units / 2
    weights = np.ones(len(coordinates)) if weights is None else weights
    return find_bulk(coordinates / units, weights, fitted.moments.size, halves.T @ halves, confidence)


def _farthest_axis(standard: Floats) -> tuple[Integers, Floats]:
    """For each row, the axis on which it lies farthest, and its place there. `argmax` is slow across rows."""
    axes, size = np.zeros(len(standard), np.int32), np.abs(standard[:, 0])
    for axis in range(1, standard.shape[1]):
        own = np.abs(standard[:, axis])
        np.maximum(axes, (own > size) * np.int32(axis), out=axes)
        np.maximum(size, own, out=size)
    return axes, standard[np.arange(len(axes)), axes]


def _reach_of_a_blank(fitted: Fitted) -> tuple[float, float]:
    """How far one passive answer moves a row, along the axes and away from them: a gap is no outlier."""
    found, triplet = fitted.decomposition, fitted.decomposition.triplet
    if not triplet.is_diagonal or triplet.metric.all():
        return 0.0, 0.0
    owners = fitted.layout.owners[fitted.layout.active]
    steps = (owners == np.unique(owners[triplet.metric == 0])[:, None]) * triplet.center
    along, away = _distances(Points(steps @ found.projector, triplet.squared_norms(steps)), found)
    return along.max(), away.max()


def _distances(points: Points, found: Decomposition) -> tuple[Floats, Floats]:
    squares, whole = points.coordinates**2, np.maximum(points.squared_distances, 0)
    residual = whole - squares.sum(axis=1)
    residual[residual < _ROUNDING * (found.total_inertia + whole)] = 0
    return np.sqrt(squares @ (1 / found.kept)), np.sqrt(residual)


def _orthogonal_cutoff(fitted: Fitted, confidence: float) -> float:
    """The squared distance is a sum of λ·χ² over the other axes: match it to one χ² by three moments."""
    found = fitted.decomposition
    others = _other_eigenvalues(fitted)
    if others.sum() <= 1e-12 * found.total_inertia:
        return 0.0
    first, second, third = (((others / others[0]) ** power).sum() for power in (1, 2, 3))
    degrees = second**3 / third**2
    return float(np.sqrt(others[0] * (first + (chdtri(degrees, 1 - confidence) - degrees) * third / second)))


def _other_eigenvalues(fitted: Fitted) -> Floats:
    """Those past the kept axes. Where they were not computed, their inertia is spread evenly."""
    found = fitted.decomposition
    if fitted.spectrum is not None:
        return fitted.spectrum[found.n_axes :]
    count = min(fitted.layout.dimension, fitted.moments.count - 1) - found.n_axes
    return np.full(count, (found.total_inertia - found.kept.sum()) / count)
