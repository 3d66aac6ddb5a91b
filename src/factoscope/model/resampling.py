"""Tables that the same population might have given, as new weights on the rows at hand.

The weights are those of the Bayesian bootstrap: Gamma rather than multinomial, with the same mean and
variance. None is ever zero, so no draw loses a rare level, a column's spread or an axis.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factoscope.aliases import TableLike, Weights
from factoscope.core.row_count import WeightKindOption
from factoscope.core.sampling_support import Support, column_support
from factoscope.core.types import Floats
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.model.fitted import Fitted
from factoscope.preprocessing.pipeline import Prepared
from factoscope.tables.correlation import Correlation
from factoscope.tables.sources import is_streamed

if TYPE_CHECKING:
    from factoscope.model.triplet_analysis import Analysis

_CLOUDS = ("columns", "supplementary_columns", "categories", "supplementary_categories")


@dataclass(frozen=True)
class Draw:
    """One refit: its eigenvalues, each axis's cosine with the model's, and its clouds once aligned."""

    eigenvalues: Floats
    agreement: Floats
    clouds: dict[str, Floats]


@dataclass(frozen=True)
class Refits:
    """The model's own clouds, what their points rest on, and the function that gives one more draw."""

    clouds: dict[str, pd.DataFrame]
    supports: dict[str, Support]
    draw: Callable[[], Draw]


class Resampling:
    """The refits of a triplet under new weights on its rows. `model` is a light copy, to change at will."""

    def __init__(self, model: "Analysis") -> None:
        self._model = model

    def refits(
        self, data: TableLike, weights: Weights, kind: WeightKindOption, generator: np.random.Generator
    ) -> Refits:
        model, own = self._model, self._model._fitted.decomposition
        if not own.n_axes:
            raise DataError(say("This model has no axes to bootstrap."))
        require_rows(data)
        model.n_components, model.weight_kind = own.n_axes, model.weight_kind_ or "auto"
        whole = model._analyse(prepared := model.prepare(data, weights))
        require_same(whole.decomposition.kept, own.kept)
        if kind not in ("auto", model.weight_kind):
            model.weight_kind = kind
            whole = model._analyse(prepared := model.prepare(data, weights))
        whole = whole.turned(model.orientation_.signs(own.n_axes))
        active = whole.layout.active
        target, masses = whole.points.coordinates[active], np.asarray(whole.points.masses)[active]
        tables = self.tables(prepared, generator)

        def draw() -> Draw:
            again = model._analyse(table := next(tables))
            if again.decomposition.n_axes < own.n_axes:
                raise DataError(say("A draw lost one of the model's axes. Fit it with fewer components."))
            turn = procrustes(again.points.coordinates[active], target, masses)
            clouds = {name: cloud.to_numpy() @ turn for name, cloud in self.clouds(again, table).items()}
            agreement = cosines(again.decomposition.vectors, whole.decomposition.vectors).diagonal()
            return Draw(again.decomposition.kept, np.abs(agreement), clouds)

        return Refits(self.clouds(whole, prepared), self.supports(whole, prepared), draw)

    def tables(self, prepared: Prepared, generator: np.random.Generator) -> Iterator[Prepared]:
        table = prepared.table
        assert table is not None
        while True:
            yield prepared.reweighted(drawn_weights(table.weights, table.repeats, table.n_rows, generator))

    def clouds(self, fitted: Fitted, prepared: Prepared) -> dict[str, pd.DataFrame]:
        """The coordinates of the points that get a region."""
        held = self._model._holding(fitted).clouds()
        clouds = {name: held[name].coordinates for name in _CLOUDS if name in held}
        if "columns" in held and "correlations" in held["columns"].measures:
            clouds["correlations"] = held["columns"].measure("correlations")
        return clouds

    def supports(self, fitted: Fitted, prepared: Prepared) -> dict[str, Support]:
        assert prepared.table is not None
        plane = fitted.decomposition.coordinates(fitted.layout.active_part(prepared.table))[:, :2]
        columns = column_support(prepared.table, plane, fitted.moments.size)
        supports = {name: columns.take(span) for name, span in zip(_CLOUDS, fitted.layout.spans, strict=True)}
        return supports | {"correlations": supports["columns"]}


def drawn_weights(
    weights: Floats | None, repeats: bool, n_rows: int, generator: np.random.Generator
) -> Floats:
    """A count stands for that many rows, each drawn apart. A sampling weight is that of one row."""
    if weights is None:
        weights = np.ones(n_rows)
        drawn = generator.standard_exponential(n_rows)
    elif repeats:
        drawn = generator.standard_gamma(weights)
    else:
        drawn = weights * generator.standard_exponential(n_rows)
    return drawn * (weights.sum() / drawn.sum())


def procrustes(moved: Floats, target: Floats, masses: Floats | float = 1.0) -> Floats:
    """The rotation or reflection that brings `moved` closest to `target`."""
    left, _, right = np.linalg.svd((moved.T * masses) @ target)
    return left @ right


def cosines(first: Floats, second: Floats) -> Floats:
    lengths = np.outer(np.linalg.norm(first, axis=0), np.linalg.norm(second, axis=0))
    return first.T @ second / np.where(lengths > 0, lengths, 1)


def require_rows(data: TableLike) -> None:
    if isinstance(data, Correlation) or is_streamed(data):
        raise DataError(say("A bootstrap needs the rows themselves, in memory. Read them with read_table."))


def require_same(found: Floats, expected: Floats, tool: str = "bootstrap") -> None:
    # Loose enough for an imputation that stopped at another step.
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-3, atol=0):
        raise DataError(
            say(
                "These rows do not give the model's eigenvalues. Give {tool} the table that the model was "
                "fitted on, with the same sample_weight.",
                tool=tool,
            )
        )
