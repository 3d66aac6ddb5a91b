"""The base of every analysis that diagonalises a part of a table's covariances.

With Y the active columns, what the conditions explain is first taken out of Y. Then the analysis is of what
the constraints explain, V_YX · V_XX⁻¹ · V_XY, or else of all that is left. Classes are one or the other.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from factoscope.aliases import Label, Plain, TableLike, Weights
from factoscope.core.decomposition import total_inertia
from factoscope.core.moments import Moments
from factoscope.core.noise import RandomConstraints
from factoscope.core.permutations import Design
from factoscope.core.retention_rules import Scree
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers
from factoscope.errors import DataError
from factoscope.messages import listed, say
from factoscope.methods.explained_part import (
    conditioned_rows,
    deflated_spectra,
    layout_of_terms,
    split_moments,
    term_table,
)
from factoscope.model.account import Finding
from factoscope.model.chance import unrelated_scree
from factoscope.model.clouds import CategoryCloud
from factoscope.model.estimator import ColumnType
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, aligned
from factoscope.model.ordination import LinearMap
from factoscope.model.permuted_rows import design_of
from factoscope.model.state import State, Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import FittedRows
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.pipeline import Prepared
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.terms import terms_first
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout, find_columns
from factoscope.tables.sources import Input

_MOST_TESTED = 8  # later axes must pass the same line as the last of these


class Constrained(Analysis):
    """It comes before the unconstrained method among a class's bases, and takes that method's metric."""

    _terms_title: ClassVar[str]

    def _conditions(self) -> list[Label]:
        return []

    def _constraints(self) -> list[Label]:
        return []

    @property
    def ratio_(self) -> float:
        """The share of the whole table's inertia that this analysis holds."""
        return float(self.total_inertia_ / self._fitted.details["inertia"])

    @cached_property
    def supplementary_categories_(self) -> CategoryCloud:
        """The classes or the constraints' levels, then the supplementary ones, at the means of their rows."""
        fitted = self._fitted
        skip = int(np.isin(fitted.layout.extra_categorical, fitted.details["conditions"]).sum())
        are_terms = np.isin(fitted.layout.extra_categorical[skip:], fitted.details["constraints"])
        title = self._terms_title if are_terms.all() else say("Supplementary categories")
        cloud = self._category_cloud(title, True, skip)
        if self._constraints() and fitted.details["covariance"] is not None and self._shown() is fitted:
            # Their v-tests and η² are against the variance of the rows, of which the axes hold a part.
            projector, indicators = fitted.decomposition.projector, cloud.levels.indicators
            whole = np.einsum("ij,ij->j", projector, fitted.details["covariance"] @ projector)
            shrunk = indicators.coordinates * np.sqrt(fitted.decomposition.kept / whole)
            cloud.levels = replace(cloud.levels, indicators=replace(indicators, coordinates=shrunk))
        return cloud

    def assign_roles(self, data: Input) -> Layout:
        return terms_first(super().assign_roles(data), np.concatenate(self._positions(data.head.names)))

    def weighting(self, prepared: Prepared) -> Weighting:
        whole, layout = super().weighting(prepared), prepared.layout
        conditions, constraints = self._positions(layout.columns)
        if self._constraints() and not np.isin(constraints, layout.owners).any():
            raise DataError(
                say(
                    "{names} must vary, or hold two classes or more, to explain anything. Choose other "
                    "columns.",
                    names=listed(map(repr, layout.names(constraints))),
                )
            )
        split = split_moments(prepared.moments, layout, conditions, constraints)
        active = layout.active
        triplet = Triplet(prepared.moments.mean[active], split.variances, whole.scale[active], whole.metric)
        details = {
            "conditions": conditions,
            "constraints": constraints,
            "inertia": prepared.moments.variance[active] @ triplet.root**2,
            "conditioned_inertia": triplet.inertias.sum(),
            **split.details,
        }
        self._check_degrees(split.details["degrees"], prepared.moments)
        return replace(whole, details=(whole.details or {}) | details, moments=split.moments, root=split.root)

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree | None:
        taken, degrees = int(details["degrees"][0]), int(details["degrees"][1:].sum())
        if not self._constraints():
            return None if self.row_kind == "profiles" else unrelated_scree(layout, moments, triplet, taken)
        active = layout.active
        rank, dealt = min(len(active), degrees), None
        if details["covariance"] is not None:
            whole, part = (
                triplet.isotropic(each) for each in (details["covariance"], moments.between(active, active))
            )
            size = self._sample_size(moments) / max(moments.gain, 1) - 1 - taken
            dealt = RandomConstraints(size, degrees, deflated_spectra(whole, part, min(rank, _MOST_TESTED)))
        return Scree(np.empty(0), total_inertia(triplet, None), rank, rank, dealt)

    def permutation_design(self, data: TableLike, weights: Weights) -> tuple[Design, pd.Index]:
        if not self._constraints():
            return super().permutation_design(data, weights)
        details = self._fitted.details
        return design_of(self, data, weights, details["conditions"], details["constraints"])

    def linear_map(self) -> LinearMap | None:
        return None if self._conditions() else super().linear_map()

    def row_spread(self) -> Fitted | None:
        return None if self._constraints() or self.row_kind == "profiles" else self._fitted

    def supplementary_names(self) -> list[Label]:
        terms = self._term_names("conditions") + self._term_names("constraints")
        return [name for name in super().supplementary_names() if name not in terms]

    def source_columns(self) -> list[Label]:
        return [*super().source_columns(), *self._term_names("conditions"), *self._term_names("constraints")]

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        needed = super().needed_columns()
        return needed and {**needed, **self.column_types_[self._term_names("conditions")].to_dict()}

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {"ratio": self.ratio_}

    def _real_axes(self) -> Iterator[Finding]:
        """The axes' shares are of what the constraints explain, which the general sentence would not say."""
        count = self.chance().recommendation.n_real
        if count is None or not self.n_components_:
            text = say(
                "The axes' percentages are of the explained inertia. They were not tested against chance."
            )
        elif not count:
            text = say("No single axis is larger than random constraints would give.")
        else:
            share = self.eigenvalues_["cumulative"].iloc[count - 1] / 100
            text = say(
                "Axes larger than random constraints would give: {count}, with {share:.0%} of the explained "
                "inertia and {whole:.0%} of all of it.",
                count=count,
                share=share,
                whole=share * self.ratio_,
            )
        yield Finding(text, "dimensions")

    def _term_names(self, kind: str) -> list[Label]:
        """Those that vary."""
        layout, positions = self._fitted.layout, self._fitted.details[kind]
        return layout.names(positions[np.isin(positions, layout.owners)])

    def _positions(self, columns: pd.Index) -> tuple[Integers, Integers]:
        """Those of the conditions and of the constraints, in the order in which they were given."""
        conditions, constraints = (
            np.array([find_columns(columns, [name], option)[0] for name in dict.fromkeys(names)], int)
            for option, names in (("conditions", self._conditions()), ("constraints", self._constraints()))
        )
        if len(both := np.intersect1d(conditions, constraints)):
            raise DataError(
                say(
                    "{column!r} cannot be both a constraint and a condition. Choose one.",
                    column=columns[both[0]],
                )
            )
        return conditions, constraints

    def _role_options(self, data: Input) -> State:
        options, names = super()._role_options(data), data.head.names
        extras = [find_columns(names, options["supplementary"], "supplementary"), *self._positions(names)]
        return options | {"supplementary": names[np.concatenate(extras)]}

    def _policy(self, **settings: Stored) -> Policy:
        own: State = {} if self._constraints() and self.accepts == "numbers" else {"solver": "covariance"}
        terms = (*self._conditions(), *self._constraints())
        return super()._policy(terms=terms, crosses_extras=True, **own | settings)

    def _sample_size(self, moments: Moments) -> float:
        """What a row counts, as a site does its plants, are no replicates of its constraints."""
        return moments.count if self.row_kind == "profiles" else moments.size

    def _check_degrees(self, degrees: Integers, moments: Moments) -> None:
        if self._constraints() and not degrees[1:].any():
            raise DataError(
                say("The constraints only repeat the conditions, and explain nothing more. Drop some.")
            )

    def _extra_numbers(self) -> Integers:
        span, details = super()._extra_numbers(), self._fitted.details
        terms = np.append(details["conditions"], details["constraints"])
        return span[~np.isin(self._fitted.layout.numbers[span], terms)]

    def _solve(self, prepared: Prepared) -> tuple[Fitted, Floats | None]:
        """The terms helped EM, but a row's gaps are filled from its active columns alone."""
        fitted, _ = super()._solve(prepared)
        whole = fitted.details["covariance"] if self._constraints() else None
        return replace(fitted, law=None, row_covariance=whole), None

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        assert prepared.table is not None
        table = prepared.table if prepared.modelled is None else prepared.modelled.gappy.tables.whole
        assert table is not None
        if prepared.modelled is not None or self._conditions():
            conditions = term_table(prepared.table, fitted.layout, fitted.details["conditions"])
            placed = conditioned_rows(fitted, fitted.layout.active_part(table), conditions)
        return super()._measure_rows(prepared, fitted, placed)

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        placed, fitted = super()._place(frame, with_norms), self._fitted
        if not self._conditions():
            return placed
        layout = layout_of_terms(fitted.layout, fitted.details["conditions"])
        if not (layout.named and frame.named) and len(frame.names) != len(layout.columns):
            raise DataError(
                say(
                    "These rows lack {names}. Add those columns.",
                    names=listed(self._term_names("conditions")),
                )
            )
        conditions = aligned(layout.encode(frame), layout, self._policy())
        table = placed.gappy if fitted.expects and placed.gappy is not None else placed.table
        values = conditioned_rows(fitted, table, conditions)
        if placed.kept is not None:
            values[~placed.kept] = np.nan
        return replace(placed, values=values if with_norms else values[:, :-1])

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        turned = super()._turned(signs, names)
        if (rows := turned._rows) is not None and isinstance(rows.details, np.ndarray):
            turned._rows = replace(rows, details=rows.details * signs)
        return turned

    def _coding(self) -> Iterator[str]:
        if self.accepts == "numbers" and self.row_kind == "observations" and vars(self).get("scale"):
            yield say("Numeric columns were centred and scaled to unit variance.")
        else:
            yield from super()._coding()
