"""How large eigenvalues get by chance alone. No cost here grows with the number of rows."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.core.parallel_analysis import null_eigenvalues
from factoscope.core.types import Floats, Integers

_QUANTILE = 0.95
_TRACY_WIDOM_QUANTILE = 0.9793  # the same one, of the limit law of a largest eigenvalue
_MOST_DRAWN_CELLS = 120**2  # past this size the limit law is as accurate as draws, and takes no time


@dataclass(frozen=True)
class UnrelatedVariables:
    """Variables that keep their own spread, and lose every link.

    A variable spans `sizes` directions, one for a number and levels − 1 for a category; `inertias` has an
    entry for each direction. `heaviest` is the largest share of sampling weights that one row holds.
    Gaps multiply the correlations of chance by `gain`.
    """

    n_rows: int
    inertias: Floats
    sizes: Integers
    heaviest: float = 0.0
    gain: float = 1.0

    @property
    def is_drawn(self) -> bool:
        return self._rank * len(self.inertias) <= _MOST_DRAWN_CELLS

    @property
    def _rank(self) -> int:
        return min(self.n_rows - 1, len(self.inertias))

    def line(self, inertia: float, n_draws: int, random_state: int | None) -> Floats:
        """What each eigenvalue passes one time in twenty, where they sum to `inertia`."""
        if self.gain > 1:
            fewer = replace(self, n_rows=max(round(self.n_rows / self.gain**2), 3), gain=1.0)
            return fewer.line(inertia, n_draws, random_state)
        line = self._quantiles(n_draws, random_state)
        if self.gain < 1:
            alone = (
                np.sort(self.inertias)[::-1][: len(line)]
                if self.is_drawn and self.sizes.max() == 1
                else self.inertias.max()
            )
            line = alone + self.gain * (line - alone)
        if self.heaviest:
            # Among many columns, a heavy row makes an axis by itself.
            squared_length = self.inertias.sum() + 3 * np.sqrt(2 * self.inertias @ self.inertias)
            line[0] = max(line[0], self.heaviest * squared_length + np.median(self.inertias))
        return line * inertia / self.inertias.sum()

    def _quantiles(self, n_draws: int, random_state: int | None) -> Floats:
        if not self.is_drawn:
            return np.full(self._rank, _edge(self.n_rows - 1, self.inertias))
        if self.sizes.max() > 1:
            # A real axis takes one direction of a variable and leaves its others as noisy as before, so
            # every axis must beat the largest eigenvalue of noise.
            largest = self._largest_by_block(n_draws, np.random.default_rng(random_state))
            return np.full(self._rank, np.quantile(largest, _QUANTILE))
        draws = null_eigenvalues(
            self.n_rows,
            len(self.inertias),
            variances=self.inertias,
            n_draws=n_draws,
            random_state=random_state,
        )
        return np.quantile(draws, _QUANTILE, axis=0)

    def _largest_by_block(self, n_draws: int, generator: np.random.Generator) -> Floats:
        """Wishart roots in which each variable's own directions are made orthonormal, as they are in fact."""
        roots = _wishart_roots(generator, n_draws, len(self.inertias), self.n_rows - 1)
        for block in np.split(roots, np.cumsum(self.sizes)[:-1], axis=2):
            block[:, :, : roots.shape[1]] = np.linalg.qr(block)[0]
        return np.linalg.eigvalsh((roots * self.inertias) @ roots.mT)[:, -1].astype(float)


@dataclass(frozen=True)
class IndependentCounts:
    """A table of `total` counts whose rows and columns are independent."""

    n_rows: int
    n_columns: int
    total: float
    is_drawn = False

    def line(self, inertia: float, n_draws: int, random_state: int | None) -> Floats:
        """Past k real axes, the rest is a Wishart matrix with k rows and k columns fewer, over `total`."""
        taken = np.arange(min(self.n_rows, self.n_columns) - 1)
        return wishart_edge(self.n_rows - 1 - taken, self.n_columns - 1 - taken) / self.total


@dataclass(frozen=True)
class RandomConstraints:
    """What `rank` constraints explain when turned at random among `degrees` dimensions (Langsrud, 2005).

    For each axis, `spectra` has the table's eigenvalues once the axes before it are taken out. The
    constraints all count alike, unless they are a second table whose eigenvalues are `others`.
    """

    degrees: float
    rank: int
    spectra: tuple[Floats, ...]
    others: tuple[Floats, ...] | None = None

    @property
    def is_drawn(self) -> bool:
        return self.rank * len(self.spectra[0]) <= _MOST_DRAWN_CELLS and self.rank <= 120

    def line(self, inertia: float, n_draws: int, random_state: int | None) -> Floats:
        generator, line = np.random.default_rng(random_state), []
        for taken, spectrum in enumerate(self.spectra):
            others = np.ones(self.rank - taken) if self.others is None else self.others[taken]
            degrees = max(self.degrees - taken, len(spectrum), len(others))
            if not self.is_drawn:
                line.append(_edge(others.sum() / others.max(), spectrum) * others.sum() / degrees)
                continue
            # The rows of a random rotation, of which only the entries in the table's own span are needed.
            rows = generator.standard_normal((n_draws, len(others), len(spectrum)))
            rest = _wishart_roots(generator, n_draws, len(others), round(degrees) - len(spectrum))
            turned = np.linalg.solve(np.linalg.cholesky(rows @ rows.mT + rest.mT @ rest), rows)
            turned *= np.sqrt(np.outer(others, spectrum))
            line.append(float(np.quantile(np.linalg.eigvalsh(turned @ turned.mT)[:, -1], _QUANTILE)))
        return np.array(line)


Noise = UnrelatedVariables | IndependentCounts | RandomConstraints


def _wishart_roots(generator: np.random.Generator, n_draws: int, width: int, degrees: int) -> Floats:
    """Triangles R such that RᵀR is that of `degrees` normal rows (Bartlett's decomposition)."""
    steps = np.arange(min(degrees, width))
    roots = np.triu(generator.standard_normal((n_draws, len(steps), width)), 1)
    roots[:, steps, steps] = np.sqrt(generator.chisquare(degrees - steps, roots.shape[:2]))
    return roots


def wishart_edge(
    degrees: Integers | float, width: Integers | float, quantile: float = _TRACY_WIDOM_QUANTILE
) -> Floats:
    """What the largest squared singular value of standard normal cells passes one time in twenty."""
    # Half a degree less makes the limit law hold down to a single cell.
    rows, columns = np.sqrt(degrees - 0.5), np.sqrt(width - 0.5)
    return (rows + columns) ** 2 + quantile * (rows + columns) * np.cbrt(1 / rows + 1 / columns)


def unevenness(shares: Floats, counts: Floats, width: int) -> float:
    """How much farther noise passes its mean because rows hold unequal `shares` of it, `counts` of each."""
    size, shares = counts.sum(), shares / np.average(shares, weights=counts)
    uneven, even = (_edge(width, held, counts) * width / size - 1 for held in (shares, np.ones(len(shares))))
    return max(uneven / even, 1.0)


def _edge(degrees: float, inertias: Floats, counts: Floats | float = 1.0) -> float:
    """The same bound on a covariance matrix, centred and scaled for unequal variances, `counts` of each."""
    from scipy.optimize import brentq  # slow to import, and most fits never need it

    relative = inertias / inertias.max()

    def odds(point: float) -> Floats:
        return relative * point / (1 - relative * point)

    point = brentq(lambda point: (counts * odds(point) ** 2).sum() - degrees, 0, 1 - 1e-12, xtol=1e-15)
    center = 1 + (counts * odds(point)).sum() / degrees
    spread = np.cbrt((1 + (counts * odds(point) ** 3).sum() / degrees) / degrees**2)
    return float((center + _TRACY_WIDOM_QUANTILE * spread) * inertias.max() / point)
