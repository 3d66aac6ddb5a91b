"""What estimation asks of a group's data, whichever way it measures a model's distance from them."""

from typing import Protocol

from factoscope.core.types import Floats
from factoscope.factors.confirmatory.path_model import Entries, Implied


class Discrepancy(Protocol):
    """One group's misfit at given parameters. `value` is half of its χ², before any correction."""

    @property
    def value(self) -> float: ...

    def gradient(self, entries: Entries) -> Floats: ...

    def steering(self, entries: Entries) -> Floats:
        """A cheap positive semi-definite stand-in for the Hessian."""

    def hessian(self, entries: Entries) -> Floats: ...

    def information(self, entries: Entries, others: Entries) -> tuple[Floats, Floats]:
        """The expected Hessian of `entries` by `others`, and the diagonal of that of the `others`."""

    def variability(self, entries: Entries) -> Floats:
        """The sampling covariance of the gradient, without assuming the model's distribution."""


class Sample(Protocol):
    """One group's data."""

    @property
    def size(self) -> float: ...

    @property
    def n_statistics(self) -> int:
        """How many numbers a model has to account for."""

    @property
    def correlation(self) -> Floats: ...

    def discrepancy(self, implied: Implied) -> Discrepancy:
        """Raises LinAlgError where the implied moments are those of no distribution."""
