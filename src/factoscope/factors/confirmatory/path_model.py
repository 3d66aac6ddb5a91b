"""A factor model as paths A and covariances S between variables, and the moments that it implies.

The variables are the items, then a constant, then the factors. A mean is a path from the constant, so one
matrix of moments, (I − A)⁻¹·S·(I − A)⁻ᵀ, holds the means and the covariances (McArdle and McDonald, 1984).
Its derivative in any entry of A or S is abᵀ + baᵀ, for two columns a and b of one small basis. Gradients and
information matrices are therefore read off products of that basis, and no Jacobian is built.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from factoscope.core.types import Flags, Floats, Integers


class Role(IntEnum):
    LOADING = 0
    INTERCEPT = 1
    FACTOR_MEAN = 2
    RESIDUAL_VARIANCE = 3
    RESIDUAL_COVARIANCE = 4
    FACTOR_VARIANCE = 5
    FACTOR_COVARIANCE = 6
    THRESHOLD = 7


@dataclass(frozen=True)
class Entries:
    """Places in A or S. A path runs from `column` to `row`; a threshold's `row` and `column` are its item."""

    role: Integers
    row: Integers
    column: Integers

    @classmethod
    def of(cls, *parts: tuple[Role, ArrayLike, ArrayLike]) -> Self:
        return cls(*np.hstack([np.array(np.broadcast_arrays(*part), dtype=int) for part in parts]))

    def __len__(self) -> int:
        return len(self.role)

    def __getitem__(self, chosen: Flags | Integers | slice) -> "Entries":
        return Entries(self.role[chosen], self.row[chosen], self.column[chosen])

    def are(self, *roles: Role) -> Flags:
        chosen = np.zeros(len(Role), bool)
        chosen[list(roles)] = True
        return chosen[self.role]

    @cached_property
    def is_path(self) -> Flags:
        return self.role <= Role.FACTOR_MEAN

    @cached_property
    def is_covariance(self) -> Flags:
        return ~self.is_path & (self.role != Role.THRESHOLD)

    @cached_property
    def second(self) -> Integers:
        """Where b is in the basis, in which each variable has two columns."""
        return 2 * self.column + self.is_path

    @cached_property
    def first(self) -> Integers:
        return 2 * self.row

    @cached_property
    def scale(self) -> Floats:
        """The multiple of abᵀ + baᵀ: a variance has half of it, and a threshold moves no moment."""
        return np.where(self.is_covariance & (self.row == self.column), 0.5, self.role != Role.THRESHOLD)

    def bilinear(self, left: Floats, right: Floats) -> Floats:
        """xᵀDy for each entry's derivative D, from x and y times the basis, along the last axis."""
        first, second = self.first, self.second
        return (left[..., first] * right[..., second] + left[..., second] * right[..., first]) * self.scale

    def traces(self, others: "Entries", x: Floats, y: Floats) -> Floats:
        """tr(D·X·D′·Y) for each of these entries and each of the `others`, with X and Y in the basis."""
        total = np.zeros((len(self), len(others)))
        for ours, opposite in ((self.first, self.second), (self.second, self.first))[: 1 if x is y else 2]:
            near, far = x[ours], y[opposite]
            total += near[:, others.first] * far[:, others.second]
            total += near[:, others.second] * far[:, others.first]
        return total * np.outer(self.scale * (2 if x is y else 1), others.scale)

    def own_traces(self, x: Floats, y: Floats) -> Floats:
        """The diagonal of `traces` with themselves."""
        a, b = self.first, self.second
        return (x[a, a] * y[b, b] + x[b, b] * y[a, a] + 2 * x[a, b] * y[a, b]) * self.scale**2


@dataclass(frozen=True)
class Implied:
    """`effects` is (I − A)⁻¹. It and `everything`, the moments, are over all the variables."""

    n_items: int
    effects: Floats
    everything: Floats
    thresholds: Floats

    @classmethod
    def of(cls, entries: Entries, values: Floats, n_items: int, n_factors: int) -> Self:
        size, path, covariance = n_items + 1 + n_factors, entries.is_path, entries.is_covariance
        paths, sources = np.zeros((2, size, size))
        paths[entries.row[path], entries.column[path]] = values[path]
        rows, columns = entries.row[covariance], entries.column[covariance]
        sources[rows, columns] = sources[columns, rows] = values[covariance]
        sources[n_items, n_items] = 1
        # No path leaves an item, so only the constant and the factors need inverting.
        effects, inner = np.eye(size), slice(n_items, None)
        effects[:, inner] += paths[:, inner] @ np.linalg.inv(np.eye(n_factors + 1) - paths[inner, inner])
        return cls(n_items, effects, effects @ sources @ effects.T, values[entries.role == Role.THRESHOLD])

    @classmethod
    def saturated(cls, moments: Floats) -> tuple[Self, Entries]:
        """The model in which every moment is a parameter."""
        rows, columns = np.triu_indices(len(moments))
        entries = Entries.of((Role.RESIDUAL_COVARIANCE, rows[:-1], columns[:-1]))
        return cls(len(moments) - 1, np.eye(len(moments)), moments, np.empty(0)), entries

    @property
    def moments(self) -> Floats:
        """Those of the items and the constant."""
        return self.everything[: self.n_items + 1, : self.n_items + 1]

    @property
    def means(self) -> Floats:
        return self.everything[self.n_items]

    @cached_property
    def covariance(self) -> Floats:
        return self.everything - np.outer(self.means, self.means)

    @cached_property
    def whole_basis(self) -> Floats:
        return np.stack([self.effects, self.everything], axis=2).reshape(len(self.effects), -1)

    @property
    def basis(self) -> Floats:
        return self.whole_basis[: self.n_items + 1]

    def in_basis(self, matrix: Floats) -> Floats:
        return self.basis.T @ matrix @ self.basis

    def curvature(self, entries: Entries, residual: Floats) -> Floats:
        """½·tr(R·∂²M) for each two entries, with R in the basis. Only paths bend the moments M."""
        row, column, path = entries.row, entries.column, entries.is_path
        reach = self.effects[np.ix_(column, row)]
        crossed = reach * residual[np.ix_(entries.first, entries.second)]
        direct = residual[np.ix_(entries.first, entries.first)]
        two_paths = crossed + crossed.T + self.everything[np.ix_(column, column)] * direct
        mixed = (crossed + self.effects[np.ix_(column, column)] * direct) * np.outer(
            path, ~path * entries.scale
        )
        return two_paths * np.outer(path, path) + mixed + mixed.T
