"""Hierarchical classification, with the table of distances after each merge."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, get_args

import sympy as sp

from factoscope.errors import DataError, require_choice, require_count
from factoscope.exact import size_limits
from factoscope.exact.exact_values import Numbers, TableLike
from factoscope.exact.multivariate import exact_inputs as inputs
from factoscope.exact.multivariate.eigenvectors import NIL, approximate
from factoscope.exact.multivariate.exact_figures import dendrogram
from factoscope.exact.multivariate.exact_inputs import Labelled
from factoscope.exact.solutions.notation import (
    Formula,
    Rounded,
    Shown,
    equalities,
    legible,
    products,
    with_decimal,
)
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.exact.solutions.worked_solution import Worked
from factoscope.exact.time_limit import time_limit
from factoscope.messages import listed, say

Linkage = Literal["single", "complete", "average", "ward"]
Distance = Literal["euclidean", "squared", "manhattan", "chebyshev"]
Pair = tuple[int, int]

_MOST_UPDATES_WRITTEN = 6
_LONGEST_NAME = 24
_GAP = sp.Symbol("x_j") - sp.Symbol("y_j")
# How each distance is written, and its value from the differences.
_DISTANCES: dict[Distance, tuple[Formula, Callable[[sp.Matrix], sp.Expr]]] = {
    "euclidean": (Formula("d² = ∑{}", _GAP**2), lambda gap: size_limits.square_root(gap.dot(gap).expand())),
    "squared": (Formula("d = ∑{}", _GAP**2), lambda gap: gap.dot(gap)),
    "manhattan": (Formula("d = ∑{}", abs(_GAP)), lambda gap: sum(map(abs, gap))),
    "chebyshev": (Formula("d = max {}", abs(_GAP)), lambda gap: max(map(abs, gap))),
}


@dataclass(frozen=True)
class Stage:
    """The `distances` before a merge, and the pairs that are `closest`, of which the first is merged.

    Points are numbered from 0, and then each merge takes the next number, as in SciPy.
    """

    classes: list[int]
    distances: dict[frozenset[int], sp.Expr]
    closest: list[Pair]

    def between(self, *pair: int) -> sp.Expr:
        return self.distances.get(frozenset(pair), sp.S.Zero)


@dataclass(frozen=True, repr=False)
class ExactHierarchy(Worked):
    """A tree. `members` and `weights` are those of each point, and then of each class as it was formed.

    >>> from factoscope import exact
    >>> exact.hierarchy({"x": [0, 1, 5]}, linkage="single").merges
    [(('1',), ('2',)), (('1', '2'), ('3',))]
    """

    given: Labelled
    distance: Distance | None
    linkage: Linkage
    stages: list[Stage]
    members: list[list[int]]
    weights: list[sp.Expr]

    @property
    def merges(self) -> list[tuple[tuple[str, ...], ...]]:
        """The two classes that each merge joins, by the labels of their points."""
        return [tuple(map(self._labels, stage.closest[0])) for stage in self.stages]

    @property
    def heights(self) -> list[sp.Expr]:
        """The distance at each merge; for Ward's linkage, the inertia that the merge adds within classes."""
        return [stage.between(*stage.closest[0]) for stage in self.stages]

    @property
    def ties(self) -> list[int]:
        """The merges, numbered from 1, at which several pairs were equally close."""
        return [step for step, stage in enumerate(self.stages, 1) if stage.closest[1:]]

    def cut(self, n_clusters: int) -> list[int]:
        """The class of each point, numbered from 0 in their order of appearance."""
        require_count("n_clusters", n_clusters, most=len(self.given.rows))
        ranks = {
            point: rank
            for rank, each in enumerate(self._partition(n_clusters))
            for point in self.members[each]
        }
        return [ranks[point] for point in sorted(ranks)]

    def __repr__(self) -> str:
        return f"ExactHierarchy(linkage={self.linkage!r}, heights={self.heights})"

    def solution(self) -> tuple[str, Iterable[Block]]:
        blocks = [*self._opening(), *(each for step in range(len(self.stages)) for each in self._merge(step))]
        return say("Hierarchical classification, step by step"), [*blocks, *self._tree()]

    @property
    def _letter(self) -> str:
        return "Δ" if self.linkage == "ward" else "d"

    def _partition(self, count: int) -> list[int]:
        return self.stages[1 - count].classes if count > 1 else [len(self.members) - 1]

    def _labels(self, node: int) -> tuple[str, ...]:
        return tuple(self.given.rows[point] for point in self.members[node])

    def _name(self, node: int, in_full: bool = False) -> str:
        first, *others = self._labels(node)
        name = f"{{{', '.join([first, *others])}}}" if others else first
        return name if in_full or len(name) <= _LONGEST_NAME or not others[1:] else f"{{{first}, …}}"

    def _table(self, stage: Stage) -> Block:
        names, classes = list(map(self._name, stage.classes)), stage.classes
        cells = (
            [legible(stage.between(row, each)) if at <= rank else "" for at, each in enumerate(classes)]
            for rank, row in enumerate(classes)
        )
        return labelled(Formula(self._letter), names, names, cells)

    def _opening(self) -> Iterator[Block]:
        given, weights = self.given, self.weights[: len(self.given.rows)]
        yield Heading(say("The distances"))
        if self.distance:
            yield labelled("", given.rows, given.columns, given.cells.tolist())
            yield _DISTANCES[self.distance][0]
        if self.linkage == "ward":
            squares = (
                _distances(given.cells, "squared") if self.distance else given.cells.applyfunc(lambda d: d**2)
            )
            yield labelled(Formula("d²"), given.rows, given.rows, squares.tolist())
        if self.linkage == "ward" or len(set(weights)) > 1:
            yield labelled("", [say("weight")], given.rows, [weights])
        match self.linkage:
            case "single":
                yield say("Single linkage: two classes are as close as their two closest points.")
            case "complete":
                yield say("Complete linkage: two classes are as far as their two farthest points.")
            case "average":
                yield say(
                    "Average linkage: the distance between two classes is the mean of those "
                    "between their points."
                )
            case "ward":
                yield say(
                    "Ward's linkage: Δ is the inertia that merging two classes, of weights w and "
                    "centres g, adds within classes."
                )
                yield Formula("Δ(A, B) = w_A·w_B/(w_A + w_B)·d²(g_A, g_B)")
                yield Formula(
                    "Δ(A ∪ B, C) = ((w_A + w_C)·Δ(A, C) + (w_B + w_C)·Δ(B, C) − w_C·Δ(A, B))"
                    "/(w_A + w_B + w_C)"
                )
        yield self._table(self.stages[0])

    def _merge(self, step: int) -> Iterator[Block]:
        stage, new = self.stages[step], len(self.given.rows) + step
        (a, b), *others = stage.closest
        between = self._letter + "({}, {})"
        yield Heading(say("Merge {step}: {name}", step=step + 1, name=self._name(new, in_full=True)))
        yield Formula(
            f"min {self._letter} = {between} = {{}}",
            self._name(a),
            self._name(b),
            legible(stage.between(a, b), both=True),
        )
        if others:
            pairs = listed(f"({self._name(i)}, {self._name(j)})" for i, j in stage.closest)
            yield say("There is a tie between {pairs}. The first pair is taken.", pairs=pairs)
            if len({node for pair in stage.closest for node in pair}) < 2 * len(stage.closest):
                yield say("These pairs overlap: another choice is as right, and can give another tree.")
        for following in self.stages[step + 1 : step + 2]:
            rest = [each for each in following.classes if each != new]
            for c in rest if len(rest) <= _MOST_UPDATES_WRITTEN else rest[:1]:
                sides = equalities(self._update(stage, a, b, c), legible(following.between(new, c)))
                yield Formula(between + " = {}", self._name(new), self._name(c), sides)
            yield self._table(following)

    def _update(self, stage: Stage, a: int, b: int, c: int) -> Shown:
        if self.linkage in ("single", "complete"):
            name = "min" if self.linkage == "single" else "max"
            return Formula(name + "({}, {})", legible(stage.between(a, c)), legible(stage.between(b, c)))
        terms = _terms(self.linkage, self.weights, stage, a, b, c)
        return products(terms) if all(legible(value) is value for _, value in terms) else Formula("…")

    def _tree(self) -> Iterator[Block]:
        count, heights = len(self.given.rows), self.heights
        scale = say("Inertia gain") if self.linkage == "ward" else say("Distance")
        yield Heading(say("The tree"))
        names = [self._name(count + step, in_full=True) for step in range(count - 1)]
        columns, cells = [scale], [[legible(height, both=True)] for height in heights]
        if self.linkage == "ward" and len(set(self.weights[:count])) == 1:
            yield say(
                "Some courses give each point the weight 1, and find n·Δ. SciPy and R's ward.D2 give √(2nΔ)."
            )
            heads: list[Shown] = [Formula("n·Δ"), Formula("√(2nΔ)")]
            for row, height in zip(cells, heights, strict=True):
                row += [legible(count * height), Rounded(sp.sqrt(2 * count * height.n(20)))]
        else:
            heads = []
        yield labelled("", names, [*columns, *heads], cells)
        if self.linkage == "ward":
            yield Formula("∑Δ = {} = {}", say("total inertia"), with_decimal(sp.Add(*heights)))
        yield dendrogram([stage.closest[0] for stage in self.stages], heights, self.given.rows, scale)


@time_limit()
def hierarchy(
    points: TableLike | Numbers | None = None,
    distances: TableLike | None = None,
    linkage: Linkage = "ward",
    *,
    distance: Distance = "euclidean",
    weights: Numbers | None = None,
) -> ExactHierarchy:
    """Merge the two closest classes until one is left, from `points` or from their `distances`.

    `distance` is how points are compared. `weights`, which are divided by their sum, count in the average
    and Ward's linkages. Of pairs that are equally close, the first in the table's order is merged.

    >>> from factoscope import exact
    >>> exact.hierarchy([[0, 0], [1, 1], [4, 5]], linkage="average").heights
    [sqrt(2), 5/2 + sqrt(41)/2]
    """
    require_choice("linkage", linkage, get_args(Linkage))
    require_choice("distance", distance, _DISTANCES)
    if (points is None) == (distances is None):
        raise DataError(say("Give either the points or the matrix of their distances."))
    if distance != "euclidean" and (points is None or linkage == "ward"):
        raise DataError(
            say(
                "The {distance} distance is for points, with single, complete or average linkage.",
                distance=distance,
            )
        )
    given = (
        inputs.read_distances(distances)
        if points is None
        else inputs.read_points(points, size_limits.MOST_POINTS)
    )
    matrix = given.cells if points is None else _distances(given.cells, distance)
    shares = inputs.read_weights(weights, matrix.rows)
    if 0 in shares:
        raise DataError(say("A point has the weight 0. Leave it out, or give it a positive weight."))
    members, masses = [[point] for point in range(matrix.rows)], list(shares / sum(shares))
    stages = list(_stages(matrix, linkage, members, masses))
    return ExactHierarchy(given, None if points is None else distance, linkage, stages, members, masses)


def _distances(points: sp.Matrix, distance: Distance) -> sp.Matrix:
    matrix = sp.zeros(points.rows)
    for i, j in combinations(range(points.rows), 2):
        matrix[i, j] = matrix[j, i] = sp.expand(_DISTANCES[distance][1](points[i, :] - points[j, :]))
    return matrix


def _terms(
    linkage: Linkage, w: Sequence[sp.Expr], stage: Stage, a: int, b: int, c: int
) -> list[tuple[sp.Expr, sp.Expr]]:
    """Lance and Williams's coefficients, each with its distance, for that from a ∪ b to c."""
    shares = [w[a] + w[c], w[b] + w[c], -w[c]] if linkage == "ward" else [w[a], w[b]]
    pairs = zip(shares, [(a, c), (b, c), (a, b)], strict=False)
    return [(share / sum(shares), stage.between(*pair)) for share, pair in pairs]


def _stages(
    matrix: sp.Matrix, linkage: Linkage, members: list[list[int]], w: list[sp.Expr]
) -> Iterator[Stage]:
    """Each new class is added to `members`, and its weight to `w`."""
    known: dict[sp.Expr, sp.Expr] = {}

    def size(value: sp.Expr) -> sp.Expr:
        return approximate(value, known)

    classes = list(range(matrix.rows))
    table = {
        frozenset((i, j)): sp.expand(w[i] * w[j] / (w[i] + w[j]) * matrix[i, j] ** 2)
        if linkage == "ward"
        else matrix[i, j]
        for i, j in combinations(classes, 2)
    }
    while len(classes) > 1:
        least = min(map(size, table.values()))
        limit = least + abs(least) * NIL.evalf(200)
        closest = [pair for pair in combinations(classes, 2) if size(table[frozenset(pair)]) <= limit]
        yield (stage := Stage(classes, table, closest))
        (a, b), new = closest[0], len(members)
        members.append(sorted(members[a] + members[b]))
        w.append(w[a] + w[b])
        table = {pair: value for pair, value in table.items() if not pair & {a, b}}
        for c in set(classes) - {a, b}:
            if linkage in ("single", "complete"):
                value = (min if linkage == "single" else max)(
                    stage.between(a, c), stage.between(b, c), key=size
                )
            else:
                value = sp.Add(*(share * each for share, each in _terms(linkage, w, stage, a, b, c)))
            table[frozenset((new, c))] = value
        classes = [new if each == a else each for each in classes if each != b]
