"""Whether two variables are independent, with the cell that says no."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import sympy as sp

from factoscope.exact.exact_values import in_order
from factoscope.exact.laws import polyhedra
from factoscope.exact.laws.closed_sums import tidy
from factoscope.exact.laws.construction import is_admissible, real_solutions
from factoscope.exact.laws.polyhedra import Piece
from factoscope.exact.laws.sample_spaces import Finite, Lattice, Point, Space

_VALUES_TRIED = 3


@dataclass(frozen=True)
class Independence:
    """`holds` is True or False when proved, and otherwise None.

    At `cell`, the `joint` probability differs from the `product` of the marginal ones. If that difference
    vanishes for some values of the symbols, `holds` is None, and independence needs `condition`.
    """

    holds: bool | None
    cell: Point | None = None
    joint: sp.Expr | None = None
    product: sp.Expr | None = None
    condition: sp.Basic | None = None

    def __bool__(self) -> bool:
        if self.holds is None:
            raise TypeError("Independence is not decided: read `holds` and `condition`.")
        return self.holds


def independence(space: Space) -> Independence:
    margins = space.marginal(0), space.marginal(1)
    doubts: list[tuple[Independence, sp.Expr]] = []
    for x, y in _cells(space):
        joint, expected = space.mass((x, y)), margins[0].mass((x,)) * margins[1].mass((y,))
        gap = tidy(joint - expected)
        if gap != 0:
            found = Independence(False, (x, y), joint, tidy(expected))
            if gap.is_zero is False and not gap.has(sp.Sum):
                return found
            doubts.append((found, gap))
            if isinstance(space, Lattice) and len(gap.free_symbols) > 1:
                break
    # A cell that exists for some sizes only has cases, which can hide that its gap is 0.
    if isinstance(space, Lattice) and all(gap.has(sp.Piecewise) for _, gap in doubts):
        if _factorises(space):
            return Independence(True)
        if not doubts:
            return Independence(None)
    return _depending_on_symbols(space, doubts) if doubts else Independence(True)


def _cells(space: Space) -> Iterable[Point]:
    if isinstance(space, Finite):
        return product(*space.values)
    taken = zip(*space.sample_points, strict=True)
    return product(*(in_order(values)[:_VALUES_TRIED] for values in taken))


def _factorises(space: Lattice) -> bool:
    if not space.is_whole:
        return False
    point = sp.Dummy(integer=True), sp.Dummy(integer=True)
    first, second = (
        replace(space, view=(part,)).pieces_at((value,))
        for part, value in zip(space.view, point, strict=True)
    )
    gaps = [
        *space.pieces_at(point),
        *(left * right * Piece(-sp.S.One) for left, right in product(first, second)),
    ]
    plain = (replace(piece, term=piece.term.rewrite(sp.binomial, sp.factorial)) for piece in gaps)
    return not polyhedra.gather(plain, space.integers, space.known)


def _depending_on_symbols(space: Space, doubts: list[tuple[Independence, sp.Expr]]) -> Independence:
    found, gap = next((doubt for doubt in doubts if not doubt[1].has(sp.Sum)), doubts[0])
    if not gap.free_symbols or gap.has(sp.Sum):
        return Independence(None)
    symbol, *others = gap.free_symbols
    roots = None if others else real_solutions(gap, symbol)
    if roots is None:
        return replace(found, holds=None, condition=sp.Eq(found.joint, found.product, evaluate=False))
    possible = [
        root
        for root in roots
        if is_admissible(space, {symbol: root})
        and all(other.xreplace({symbol: root}).expand().is_zero is not False for _, other in doubts)
    ]
    if not possible:
        return found
    return replace(found, holds=None, condition=sp.Or(*(sp.Eq(symbol, root) for root in possible)))
