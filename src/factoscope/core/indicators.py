"""The indicator columns of categorical variables, worked from their codes and built only if small.

Neighbouring variables are packed into one code, as digits are into a number. Three variables of six
levels then cost one pass over the rows instead of three, and a pair of packs one count instead of nine.
"""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
from scipy import sparse

from factoscope.core.numbers import ALL
from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats, Integers

_WIDEST_PACK = 256  # so that the joint counts of two packs stay in cache
_CHUNK = 1 << 18
_SMALL_CELLS = 1 << 16


@dataclass(frozen=True)
class _Packs:
    codes: Integers  # packs × rows; each pack's codes start at its entry of `starts`
    starts: list[int]
    level_starts: list[int]
    expansion: sparse.csr_array  # packed code × level: the levels that each packed code stands for


@dataclass(frozen=True)
class Indicators:
    """One array of codes per variable. Code -1 stands for no level at all."""

    codes: tuple[Integers, ...] = ()
    sizes: tuple[int, ...] = ()

    @property
    def width(self) -> int:
        return sum(self.sizes)

    def select(self, variables: slice | Integers) -> "Indicators":
        chosen = np.arange(len(self.sizes))[variables].tolist()
        if chosen == list(range(len(self.sizes))):
            return self
        return Indicators(tuple(self.codes[i] for i in chosen), tuple(self.sizes[i] for i in chosen))

    def take(self, rows: Integers) -> "Indicators":
        return Indicators(tuple(codes[rows] for codes in self.codes), self.sizes)

    def packed(self, rows: slice = ALL) -> sparse.csr_array:
        """These rows of the matrix P for which the indicators are P · `expansion`."""
        codes = self._packs.codes[:, rows]
        pointers = np.arange(0, codes.size + 1, len(codes), dtype=np.int32 if codes.size < 2**31 else int)
        shape = (codes.shape[1], self._packs.starts[-1])
        return sparse.csr_array((np.ones(codes.size), codes.T.ravel(), pointers), shape=shape)

    @property
    def expansion(self) -> sparse.csr_array:
        return self._packs.expansion

    def add_product(self, matrix: Floats, out: Floats) -> None:
        """Add indicators @ matrix to `out`."""
        if self._if_small is not None:
            out += self._if_small @ matrix
            return
        lookup = self.expansion @ matrix

        def add(rows: slice) -> None:
            out[rows] += self.packed(rows) @ lookup

        list(in_threads(add, slices(len(out), _CHUNK // 16)))

    def sums(self, values: Floats) -> Floats:
        """Indicatorsᵀ @ values."""
        chunks = slices(len(values), _CHUNK)
        return self.expansion.T @ sum(in_threads(lambda rows: self.packed(rows).T @ values[rows], chunks))

    def counts(self, weights: Floats | None) -> Floats:
        """The weight of each level."""
        if self._if_small is not None:
            return self._if_small.sum(axis=0) if weights is None else weights @ self._if_small
        length = self._packs.starts[-1]
        return self.expansion.T @ sum(np.bincount(codes, weights, length) for codes in self._packs.codes)

    def cross_counts(self, other: "Indicators", weights: Floats | None) -> Floats:
        """The weight of each pair of levels: with `other` as itself, the Burt table."""
        if self._if_small is not None and other._if_small is not None:
            return self._if_small.T @ (other._if_small * (1 if weights is None else weights[:, None]))
        ours, theirs = self._packs, other._packs
        table = np.empty((self.width, other.width))

        def fill(pack: int) -> None:
            first = pack if other is self else 0
            levels, their_levels = slice(*ours.level_starts[pack : pack + 2]), theirs.level_starts[first]
            joint = _joint_counts(ours, pack, theirs, first, weights)
            by_level = theirs.expansion[theirs.starts[first] :, their_levels:].T @ joint
            block = ours.expansion[slice(*ours.starts[pack : pack + 2]), levels].T @ by_level.T
            table[levels, their_levels:] = block
            if other is self:
                table[their_levels:, levels] = block.T

        if ours.codes.size * len(theirs.codes) < _CHUNK:
            # So few pairs that one sparse product costs less than a call per pack.
            left = self.packed() if weights is None else sparse.csr_array(self.packed() * weights[:, None])
            return (ours.expansion.T @ (left.T @ other.packed()) @ theirs.expansion).toarray()
        list(in_threads(fill, range(len(ours.codes))))
        return table

    @cached_property
    def _if_small(self) -> Floats | None:
        """The indicators themselves, where building them costs less than the calls to sparse matrices."""
        if len(self.codes[0]) * self.width > _SMALL_CELLS:
            return None
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        own_codes = np.arange(self.width) - (np.cumsum(self.sizes) - self.sizes)[owners]
        return (np.array(self.codes)[owners] == own_codes[:, None]).T.astype(float)

    @cached_property
    def _packs(self) -> _Packs:
        n_rows = len(self.codes[0])
        voids = [int(codes.min(initial=0) < 0) for codes in self.codes]
        radices = [size + void for size, void in zip(self.sizes, voids, strict=True)]
        groups = _group(radices, min(_WIDEST_PACK, isqrt(n_rows // 2)))
        first_levels = np.cumsum([0, *self.sizes])
        starts, packed_codes, levels = [0], [], []
        for group in groups:
            digits = np.indices([radices[variable] for variable in group]).reshape(len(group), -1)
            for variable, digit in zip(group, digits, strict=True):
                (held,) = np.nonzero(digit >= voids[variable])
                packed_codes.append(starts[-1] + held)
                levels.append(first_levels[variable] + digit[held] - voids[variable])
            starts.append(starts[-1] + digits.shape[1])
        cells = (np.concatenate(packed_codes), np.concatenate(levels))
        expansion = sparse.csr_array((np.ones(len(cells[0])), cells), shape=(starts[-1], self.width))
        codes = np.empty((len(groups), n_rows), np.int32)

        def pack_rows(rows: slice) -> None:
            for out, group, start in zip(codes[:, rows], groups, starts, strict=False):
                out[:] = self.codes[group[0]][rows]
                lift = voids[group[0]]
                for variable in group[1:]:
                    out *= radices[variable]
                    out += self.codes[variable][rows]
                    lift = lift * radices[variable] + voids[variable]
                out += start + lift

        list(in_threads(pack_rows, slices(n_rows, _CHUNK // 2)))
        return _Packs(codes, starts, [*(first_levels[group[0]] for group in groups), self.width], expansion)


def _group(radices: list[int], widest: int) -> list[list[int]]:
    groups: list[list[int]] = []
    width = widest + 1
    for variable, radix in enumerate(radices):
        if width * max(radix, 1) > widest or len(groups[-1]) == 8:
            groups.append([])
            width = 1
        groups[-1].append(variable)
        width *= radix
    return groups


def _joint_counts(ours: _Packs, pack: int, theirs: _Packs, first: int, weights: Floats | None) -> Floats:
    """Counts of their packed codes, from their pack `first` on, against the codes of one pack of ours."""
    n_rows, n_packs = ours.codes.shape[1], len(theirs.codes)
    width = ours.starts[pack + 1] - ours.starts[pack]
    joint = np.zeros((theirs.starts[-1] - theirs.starts[first]) * width)
    together = max(1, _CHUNK // n_rows)
    for rows in slices(n_rows, _CHUNK):
        own = ours.codes[pack, rows] - ours.starts[pack]
        for low in range(first, n_packs, together):
            high = min(low + together, n_packs)
            keys = np.subtract(theirs.codes[low:high, rows], theirs.starts[low], dtype=np.intp)
            keys *= width
            keys += own
            repeated = None if weights is None else np.broadcast_to(weights[rows], keys.shape).ravel()
            begin, end = ((theirs.starts[index] - theirs.starts[first]) * width for index in (low, high))
            joint[begin:end] += np.bincount(keys.ravel(), repeated, end - begin)
    return joint.reshape(-1, width)
