"""The results that the findings and the tables both draw on, each computed once."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from factoscope.core.row_count import RowCount
from factoscope.errors import DataWarning
from factoscope.interpret import DimensionChoice, choose_dimensions, describe_axes, describe_groups, outliers
from factoscope.interpret.checks import is_factor_model
from factoscope.model.axis_count import analyses_class_means, analyses_classes, analyses_counts
from factoscope.plot.observations import Observations, axis_count
from factoscope.plot.plates import main_grouping

FALSE_ALARMS = 0.05  # the chance that a whole finding, over all its tests, is due to noise
_WIDEST_DESCRIBED = 2_000


@dataclass(frozen=True)
class Evidence:
    seen: Observations

    @property
    def model(self) -> Any:
        return self.seen.analysis

    @cached_property
    def choice(self) -> DimensionChoice:
        return choose_dimensions(self.model)

    @cached_property
    def n_meaningful(self) -> int:
        """The kept axes that stand out from noise."""
        return min(self.choice.recommended, axis_count(self.model))

    @cached_property
    def axes(self) -> pd.DataFrame:
        return describe_axes(self.model, range(1, self.n_meaningful + 1), alpha=1)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """The fitted rows' weights, where the model holds them and they do not all count once."""
        return (
            None if is_factor_model(self.model) or analyses_counts(self.model) else self.model._row_weights()
        )

    @cached_property
    def counted(self) -> RowCount | None:
        """The count of the rows, if they were weighted."""
        fitted = self.model._fitted
        rows = fitted.rows if is_factor_model(self.model) else fitted.moments.rows
        return rows if rows and rows.is_weighted and not analyses_counts(self.model) else None

    @property
    def supplementary(self) -> list[Any]:
        """The columns that took no part in building the axes."""
        model = self.model
        return [] if analyses_classes(model) else list(model.column_types_.index.drop(model.active_columns_))

    @cached_property
    def groups(self) -> tuple[Any, pd.DataFrame] | None:
        """The main supplementary variable, and what sets its groups apart among the active columns."""
        seen, model = self.seen, self.model
        if not seen.are_fitted_rows or analyses_counts(model) or not axis_count(model):
            return None
        if (colours := main_grouping(seen)) is None or len(model.active_columns_) > _WIDEST_DESCRIBED:
            return None
        names = [name for name in model.active_columns_ if name in seen.frame.names]
        if not names:
            return None
        table = pd.DataFrame({name: seen.column(name).array for name in [*names, colours.title]}, copy=False)
        categorical = [name for name in table if model.column_types_[name] == "categorical"]
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return colours.title, describe_groups(
                table,
                colours.title,
                sample_weight=self.weights,
                weight_kind=model.weight_kind_ or "auto",
                categorical=categorical,
            )

    @cached_property
    def outliers(self) -> Any:
        """With cut-offs that a normal cloud of this size would rarely pass anywhere."""
        seen, model = self.seen, self.model
        has_no_spread = is_factor_model(model) or analyses_counts(model) or analyses_class_means(model)
        if seen.cloud is None or has_no_spread or not axis_count(model):
            return None
        confidence = 1 - FALSE_ALARMS / (2 * model.n_rows_)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            return outliers(model, None if seen.are_fitted_rows else seen.table, confidence=confidence)
