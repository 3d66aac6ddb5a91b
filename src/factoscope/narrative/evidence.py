"""The results that the findings and the tables both draw on, each computed once."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from factoscope.aliases import Label
from factoscope.errors import DataWarning
from factoscope.interpret import (
    DimensionChoice,
    Outliers,
    choose_dimensions,
    describe_axes,
    describe_groups,
    outliers,
)
from factoscope.interpret.observations import Observations
from factoscope.model.axes import Axes
from factoscope.model.axis_reading import described_count, has_size_axis
from factoscope.model.ordination import Ordination

_FAR_BY_CHANCE = 0.05  # that a normal cloud has any row past a cut-off
_WIDEST_DESCRIBED = 2_000


@dataclass(frozen=True)
class Evidence:
    seen: Observations

    @property
    def model(self) -> Ordination:
        return self.seen.analysis

    @cached_property
    def axes(self) -> Axes:
        return self.model.kept_axes()

    @cached_property
    def choice(self) -> DimensionChoice:
        return choose_dimensions(self.model)

    @cached_property
    def n_described(self) -> int:
        return described_count(self.model)

    @cached_property
    def has_size_axis(self) -> bool:
        return has_size_axis(self.model)

    @cached_property
    def description(self) -> pd.DataFrame:
        """Of all the kept axes if a supplementary column may lie on one, or else of those told."""
        count = len(self.axes) if self.model.supplementary_names() else self.n_described
        return describe_axes(self.model, range(1, count + 1), alpha=1)

    @cached_property
    def groups(self) -> tuple[Label, pd.DataFrame] | None:
        """The main supplementary variable, and what sets its groups apart among the active columns."""
        seen, model = self.seen, self.model
        if not seen.are_fitted_rows or model.row_kind != "observations" or not len(self.axes):
            return None
        if (variable := seen.main_variable) is None or len(model.active_columns_) > _WIDEST_DESCRIBED:
            return None
        if not (names := [name for name in model.active_columns_ if name in seen.frame.names]):
            return None
        table = pd.DataFrame({name: seen.column(name).array for name in [*names, variable]}, copy=False)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return variable, describe_groups(
                table,
                variable,
                sample_weight=model.row_weights(),
                weight_kind=model.weight_kind_ or "auto",
                categorical=[name for name in table if model.column_types_[name] == "categorical"],
            )

    @cached_property
    def outliers(self) -> Outliers | None:
        """With cut-offs that a normal cloud of this size would rarely pass anywhere."""
        seen, model = self.seen, self.model
        if (
            model.row_spread() is None
            or model.row_kind != "observations"
            or not len(self.axes)
            or not seen.cloud
        ):
            return None
        confidence = 1 - _FAR_BY_CHANCE / (2 * model.n_rows_)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            found = outliers(model, None if seen.are_fitted_rows else seen.table, confidence=confidence)
        if seen.first_row and not seen.are_fitted_rows:
            found.table.index += 1
        return found
