"""PCA between classes of rows, and within them (Dolédec and Chessel's analyses, as in ade4)."""

from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from factoscope.core.normal_law import conditional_means
from factoscope.core.numbers import Array
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.clouds import CategoryCloud
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, aligned
from factoscope.model.triplet_analysis import Analysis, NumericColumns, Rows, Weighting, standard_scale
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.summary import Listing
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input, open_source


class _ClassPCA(NumericColumns, Analysis):
    """The covariances split into a part between the classes and a part within them; one is analysed."""

    _accepts = "numbers"
    _within: ClassVar[bool]

    def __init__(
        self,
        classes: Any = None,
        n_components: int | float | None = 5,
        *,
        scale: bool = True,
        missing: str = "impute",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.classes = classes
        self.n_components = n_components
        self.scale = scale
        self.missing = missing
        self.weight_kind = weight_kind

    @property
    def ratio_(self) -> float:
        """The share of the whole table's inertia that this analysis holds."""
        return float(self._fitted.details["ratio"])

    def _assign_roles(self, data: Input) -> Layout:
        classes = [self.classes] if isinstance(self.classes, tuple) else self.classes
        if len(find_columns(data.head.names, classes, "classes")) != 1:
            raise DataError("classes must name the one column that holds each row's class.")
        return assign_roles(data, "numbers", supplementary=classes, categorical=classes)

    def _policy(self, **settings: Any) -> Policy:
        return super()._policy(solver="covariance", has_classes=True, **settings)

    def _weighting(self, prepared: Prepared) -> Weighting:
        moments, (active, _, _, classes) = prepared.moments, prepared.layout.spans
        if not len(classes):
            raise DataError(f"Column {self.classes!r} holds a single class, and this analysis needs two.")
        cross, frequency = moments.between(classes, active), moments.mean[classes]
        offsets = cross / np.maximum(frequency, 1e-300)[:, None]  # of each class's mean from the centre
        part = np.hstack([cross.T @ offsets, cross.T])
        part = moments.covariance - part if self._within else part
        variance = np.append(np.maximum(part.diagonal(), 0), moments.variance[classes])
        analysed = replace(moments, covariance=part, variance=variance)
        analysed = analysed.flattened(variance < 1e-14 * moments.variance)
        scale = standard_scale(prepared, self.scale)
        ratio = np.sum(variance[active] / scale[active] ** 2) / np.sum(
            moments.variance[active] / scale[active] ** 2
        )
        whole = moments.between(active, active)
        return Weighting(
            scale,
            np.ones(len(active)),
            details={"offsets": offsets, "ratio": ratio, "covariance": whole},
            moments=analysed,
        )

    def _solve(self, prepared: Prepared) -> tuple[Fitted, Floats | None]:
        """The classes helped EM, but a row is placed from its numbers alone."""
        fitted, placed = super()._solve(prepared)
        return replace(
            fitted, law=None, row_covariance=None if self._within else fitted.details["covariance"]
        ), placed

    def _as_placed(self, prepared: Prepared, fitted: Fitted, codes: Integers | None) -> Prepared:
        """With the rows as `transform` sees them, less the means of the classes in `codes`."""
        table = prepared.table if prepared.modelled is None else prepared.modelled.gappy.tables.whole
        assert table is not None
        table = prepared.layout.active_part(table)
        table = table if codes is None else _deviations(table, codes, fitted)
        if prepared.modelled is not None:
            table = conditional_means(fitted.law_for_new_rows, table)
        return replace(prepared, table=table)

    def _own_listings(self) -> list[str | Listing]:
        return [say("This is {ratio:.1%} of the whole table's inertia.", ratio=self.ratio_)]


class BetweenPCA(_ClassPCA):
    """PCA of the class means: the axes along which the classes differ most.

    The classes are `supplementary_categories_`. Rows are projected, and new rows need no class.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.BetweenPCA("kind").fit(birds).ratio_, 2)
    0.45
    """

    title = say("Between-class principal component analysis")
    _within = False

    @cached_property
    def supplementary_categories_(self) -> CategoryCloud:
        """The classes. Their v-tests and η² are against the variance of the projected rows."""
        cloud = self._fitted.categories(supplementary=True, at_barycenters=True)
        shrunk = cloud._levels.coordinates * np.sqrt(_between_shares(self._fitted))
        cloud._levels = replace(cloud._levels, coordinates=shrunk)
        return cloud

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> Rows:
        rows = super()._measure_rows(self._as_placed(prepared, fitted, None), fitted, placed)
        return replace(rows, points=rows.points.sharing_all())


class WithinPCA(_ClassPCA):
    """PCA of the rows' deviations from their class means: what is left once the classes are set aside.

    >>> import factoscope as fs
    >>> birds = {"kind": list("aabb"), "wing": [1, 3, 7, 9], "beak": [2, 1, 1, 2]}
    >>> round(fs.WithinPCA("kind").fit(birds).ratio_, 2)
    0.55
    """

    title = say("Within-class principal component analysis")
    _within = True

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> Rows:
        assert prepared.table is not None
        codes = prepared.table.indicators.codes[0]
        return super()._measure_rows(self._as_placed(prepared, fitted, codes), fitted, None)

    def _frames(self, X: Any) -> Any:
        return open_source(X).frames()

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        placed, fitted = super()._place(frame, with_norms), self._fitted
        classes = replace(fitted.layout, numeric=fitted.layout.numeric[:0])
        (codes,) = aligned(classes.encode(frame), classes, self._policy()).indicators.codes
        if not fitted.expects or placed.gappy is None:
            table = _deviations(placed.table, codes, fitted)
        else:
            table = conditional_means(fitted.law_for_new_rows, _deviations(placed.gappy, codes, fitted))
        return replace(placed, values=fitted.decomposition.coordinates(table, with_norms))


def _between_shares(fitted: Fitted) -> Floats:
    """On each axis, the share of the rows' variance that lies between the classes."""
    projector = fitted.decomposition.projector
    return fitted.decomposition.kept / np.einsum(
        "ij,ij->j", projector, fitted.details["covariance"] @ projector
    )


def _deviations(table: Table, codes: Integers, fitted: Fitted) -> Table:
    """Each class moved onto the centre. A row of no class stays where it is."""
    offsets = np.pad(fitted.details["offsets"], ((0, 1), (0, 0)))
    return Table(Array(table.numbers.to_array() - offsets[codes]), weights=table.weights)
