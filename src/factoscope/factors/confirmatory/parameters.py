"""The entries of a specified model, and which of them are free or shared between groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from factoscope.core.types import Flags, Floats, Integers
from factoscope.factors.confirmatory.path_model import Entries, Implied, Role
from factoscope.factors.confirmatory.specification import Specification
from factoscope.factors.confirmatory.starting_values import rough_solution
from factoscope.messages import say


@dataclass(frozen=True)
class Parameters:
    """`values` and `index` are groups by entries. `index` numbers the free parameters; −1 is fixed."""

    specification: Specification
    entries: Entries
    values: Floats
    index: Integers

    @classmethod
    def of(cls, specification: Specification, correlation: Floats, thresholds: list[Floats] | None) -> Self:
        """One group, with starting values for standardised items. Ordinal items have `thresholds`.

        A factor's variance is fixed at 1. If it measures a higher factor, its strongest loading is fixed
        instead, so that a negative residual variance can be reached and named.
        """
        n_items, dependent = len(specification.items), specification.dependent
        items, factors = np.arange(n_items), n_items + 1 + np.arange(len(dependent))
        loadings, correlations = rough_solution(specification, correlation)
        whose, measured = np.nonzero(specification.keys.T)
        first, second = np.triu_indices(len(factors), 1)
        linked = ~dependent[first] & ~dependent[second] & (not specification.orthogonal)
        first, second = first[linked], second[linked]
        pairs = np.array(specification.pairs, dtype=int).reshape(-1, 2)
        cut = np.repeat(items, [len(own) for own in thresholds] if thresholds else 0)
        left = np.maximum(1 - np.einsum("if,fg,ig->i", loadings, correlations, loadings), 0.1)
        # The only item of a factor is that factor, as in lavaan.
        alone = (
            np.count_nonzero(specification.keys[:, np.count_nonzero(specification.keys, axis=0) == 1], axis=1)
            > 0
        )
        left[alone] = 0
        markers = np.abs(loadings / np.count_nonzero(loadings, axis=1, keepdims=True).clip(1) ** 2).argmax(
            axis=0
        )
        marks = dependent[whose] & (measured == markers[whose])
        parts: list[tuple[ArrayLike, ...]] = [
            (
                Role.LOADING,
                measured + (measured >= n_items),
                factors[whose],
                loadings[measured, whose],
                ~marks,
            ),
            (Role.FACTOR_COVARIANCE, factors[first], factors[second], correlations[first, second], True),
            (Role.RESIDUAL_COVARIANCE, pairs[:, 0], pairs[:, 1], 0.0, True),
            (Role.RESIDUAL_VARIANCE, items, items, left[:n_items], ~alone[:n_items]),
            (
                Role.FACTOR_VARIANCE,
                factors,
                factors,
                np.where(dependent, left[n_items:], 1),
                dependent & ~alone[n_items:],
            ),
            (Role.INTERCEPT, items, n_items, 0.0, thresholds is None),
            (Role.FACTOR_MEAN, factors[~specification.higher], n_items, 0.0, False),
            (Role.THRESHOLD, cut, cut, np.concatenate(thresholds or [np.empty(0)]), True),
        ]
        role, row, column, values, free = np.hstack([np.stack(np.broadcast_arrays(*part)) for part in parts])
        entries = Entries(role.astype(int), row.astype(int), column.astype(int))
        return cls(specification, entries, values[None], _numbered(free[None] > 0))

    @cached_property
    def count(self) -> int:
        return int(self.index.max()) + 1

    @property
    def vector(self) -> Floats:
        """Each free parameter's value: the mean, where groups that share it still differ."""
        free = self.index >= 0
        return np.bincount(self.index[free], self.values[free]) / np.bincount(self.index[free])

    def at(self, vector: Floats) -> Self:
        return replace(self, values=np.where(self.index >= 0, vector[self.index], self.values))

    @cached_property
    def implied(self) -> list[Implied]:
        sizes = len(self.specification.items), len(self.specification.factors)
        return [Implied.of(self.entries, values, *sizes) for values in self.values]

    def across(self, values: Floats, shared: Flags, freed: Flags) -> Self:
        """A group for each row of `values`. The later ones take the `shared` entries from the first, and
        estimate those that are `freed` although the first has them fixed."""
        free = np.tile(self.index[0] >= 0, (len(values), 1))
        free[1:] = (free[0] | freed) & ~shared
        index = _numbered(free)
        index[1:, shared] = index[0, shared]
        tied = replace(self, values=np.where(index >= 0, values, self.values[0]), index=index)
        return tied.at(tied.vector)

    def gather(self, vectors: list[Floats]) -> Floats:
        """Sum each group's gradient over its entries into one over the free parameters."""
        free = self.index >= 0
        return np.bincount(self.index[free], np.array(vectors)[free], self.count).astype(float)

    def assemble(self, matrices: Sequence[Floats]) -> Floats:
        """The same for matrices, entries by entries."""
        if len(matrices) == 1:
            free = np.flatnonzero(self.index[0] >= 0)
            return matrices[0].take(free, axis=0).take(free, axis=1)
        total = np.zeros((self.count, self.count))
        for index, matrix in zip(self.index, matrices, strict=True):
            free = np.flatnonzero(index >= 0)
            total[np.ix_(index[free], index[free])] += matrix[free][:, free]
        return total

    @cached_property
    def variables(self) -> list[object]:
        return [*self.specification.items, None, *self.specification.factors]

    def describe(self, entry: int) -> str:
        """An entry in words, for notes and refusals."""
        row, column = (str(self.variables[at[entry]]) for at in (self.entries.row, self.entries.column))
        match self.entries.role[entry]:
            case Role.LOADING:
                return say("the loading of {item} on {factor}", item=row, factor=column)
            case Role.RESIDUAL_VARIANCE | Role.FACTOR_VARIANCE:
                return say("the variance of {name}", name=row)
            case Role.RESIDUAL_COVARIANCE | Role.FACTOR_COVARIANCE:
                return say("the correlation of {first} with {second}", first=row, second=column)
        return say("the level of {name}", name=row)


def _numbered(free: Flags) -> Integers:
    return np.where(free, free.cumsum().reshape(free.shape) - 1, -1)
